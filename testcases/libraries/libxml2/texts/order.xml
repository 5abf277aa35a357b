<order id="7" date="2020-02-29"><item code="A1"><name>Bolt</name><sizes>4 6</sizes></item><item code="B2"><name>Nut</name></item><note ref="A1">soon</note></order>
