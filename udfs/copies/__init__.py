"""Deciding which version of a row a table shows, when several input files hold that row.

A *copy* is one file's version of one row. The lake stores every copy, and a table shows the best one for each key.
A copy's *place* is its file, its member of a zip archive, and the command that read it. To *settle* a key is to choose
its best copy. A *verdict* tells the user what became of a copy. A *cut* file lost its end in a failed transfer.
"""
