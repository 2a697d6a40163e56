"""The DTDs, their translation to XSD, and what the XSDs declare."""
