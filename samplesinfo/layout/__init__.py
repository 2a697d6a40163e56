"""Where each field lives in each layout, and how it is read and edited there.

Values at this layer are clean text: typing them is the codec's job, so no xmlschema here.
"""
