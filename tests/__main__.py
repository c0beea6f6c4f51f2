import sys

from tests.runner import main

sys.exit(main())
