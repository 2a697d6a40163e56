"""Read XML, find where its parts are, and edit it by splices. Nothing here knows of CUDA."""
