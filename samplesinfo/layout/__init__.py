"""Where each field lives in each layout, and how it is read and edited there.

Values in this layer are still text, in their usual spelling. `values` types and checks them.
"""
