<!DOCTYPE a [<!ELEMENT a (#PCDATA|b)*><!ATTLIST a c CDATA "d"><!ENTITY e "f">]>
<a>&e;</a>
