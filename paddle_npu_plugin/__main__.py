import sys

from paddle_npu_plugin.cli import main

sys.exit(main())
