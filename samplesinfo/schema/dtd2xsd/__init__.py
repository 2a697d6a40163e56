"""`dtd2xsd`: translate any DTD to an XSD. Nothing here is particular to descriptors."""
