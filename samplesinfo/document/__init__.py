"""XML as bytes, spans and splices. No CUDA here."""
