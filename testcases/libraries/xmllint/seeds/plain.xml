<?xml version="1.0" encoding="UTF-8"?>
<a xmlns:p="u" b="1"><p:c>text &amp; &#65;</p:c><!-- note --><![CDATA[x]]><?pi y?></a>
