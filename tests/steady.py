"""Importing this hides the notice of a first compilation, which depends on what other tests have compiled."""

import logging

logging.getLogger("glassmine").addFilter(lambda record: not record.getMessage().startswith("Compiling for"))
