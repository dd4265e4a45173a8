"""Topics of news, learnt from a tree of labels with a keyword a leaf (Jiang and others, 2020)."""
