"""Work out what a Makefile would do on x86 Linux, without running it or anything that it names.

statements --evaluation, expansion--> variables and rules --commands--> what is run --> settings
"""
