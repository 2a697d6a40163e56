"""Where each field lives in each layout, and how it is read and edited there.

Values at this layer are text in its usual spelling. Typing and judging them is xmlschema's job.
"""
