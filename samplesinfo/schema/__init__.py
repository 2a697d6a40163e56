"""The DTDs and their translation, the compiled XSDs, and the verdict on a document."""
