from typing import Any

Reply = Any
