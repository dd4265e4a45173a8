<?xml version="1.0" encoding="UTF-8"?>
<!-- FICTIONAL SAMPLE. This company, its figures and this call are invented. -->
<Event Id="1" eventTypeName="Earning Conference Call/Presentation">
<EventStory Id="1.F" action="publish" storyType="transcript" version="Final">
<Body><![CDATA[Q1 2024 Orrowfield Software Holdings Inc Earnings Call
MAY 07, 2024 / 9:00PM GMT

================================================================================
Presentation
--------------------------------------------------------------------------------
Operator    [1]
--------------------------------------------------------------------------------
Good afternoon, and welcome to the first quarter call of Orrowfield, an invented company.
--------------------------------------------------------------------------------
Unidentified Company Representative    [2]
--------------------------------------------------------------------------------
Thank you. Revenue grew 14% to $32.4 million. We lost one large customer, and collections were slow.
Adjusted EBITDA improved to $4.1 million on strong cost control.

================================================================================
Questions and Answers
--------------------------------------------------------------------------------
Operator    [1]
--------------------------------------------------------------------------------
(Operator Instructions) We will take our first question.
--------------------------------------------------------------------------------
Unidentified Analyst    [2]
--------------------------------------------------------------------------------
Why did that customer leave? Should we fear more losses like it?
--------------------------------------------------------------------------------
Unidentified Company Representative    [3]
--------------------------------------------------------------------------------
It closed two routes. Demand elsewhere is good, and we expect free cash flow to improve.
]]></Body>
</EventStory>
<eventTitle><![CDATA[Q1 2024 Orrowfield Software Holdings Inc Earnings Call]]></eventTitle>
<companyName>ORROWFIELD SOFTWARE HOLDINGS INC (FICTIONAL)</companyName>
<companyTicker>ZZORW</companyTicker>
<startDate>7-May-24 9:00pm GMT</startDate>
</Event>
