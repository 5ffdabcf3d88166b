"""Reads channel 2 of a stopped Rigol with pyvisa-py. Usage: RESOURCE POINTS."""
import json
import re
import sys
import time

import pyvisa
from pyvisa_py.protocols import rpc

resource, points = sys.argv[1], int(sys.argv[2])
PAGE = 250_000

# Debian 12's pyvisa-py takes no port in an address.
if port := re.search(r",(\d+)", resource):
    rpc.PMAP_PORT = int(port[1])
    resource = resource.replace(port[0], "")

manager = pyvisa.ResourceManager("@py")
start = time.perf_counter()
scope = manager.open_resource(resource, timeout=30_000, chunk_size=1 << 20, write_termination="\n")
is_socket = resource.endswith("SOCKET")
if is_socket:
    scope.read_termination = "\n"
scope.write(":WAV:SOUR CHAN2;:WAV:MODE RAW;:WAV:FORM BYTE")
preamble = [float(field) for field in scope.query(":WAV:PRE?").split(",")]
# With a terminator, a read would stop at every code that is 10.
scope.read_termination = None
pages = []
for first in range(0, points, PAGE):
    count = min(PAGE, points - first)
    scope.write(f":WAV:STAR {first + 1};:WAV:STOP {first + count};:WAV:DATA?")
    pages.append((scope.read_bytes(count + 12) if is_socket else scope.read_raw())[11:-1])
elapsed_ms = (time.perf_counter() - start) * 1000
scope.close()

codes = b"".join(pages)
volts = [(code - preamble[8] - preamble[9]) * preamble[7] for code in codes[:10_000]]
print(json.dumps({"ms": elapsed_ms, "count": len(codes), "volts": volts}))
