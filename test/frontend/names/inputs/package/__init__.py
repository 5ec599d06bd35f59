from .factors import FACTOR as FACTOR
