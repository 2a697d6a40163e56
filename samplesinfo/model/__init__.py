"""The typed values of a descriptor. They know nothing about bytes."""
