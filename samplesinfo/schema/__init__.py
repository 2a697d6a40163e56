"""What the XSDs declare, xmlschema's types for their values, and the faults of a document."""
