"""The program that a confined agent starts in place of a shell or an MCP server.

It hands its name, its arguments and its standard streams to the run's supervisor, which starts the real program.
`relay` copies this file into the agent's sandbox, where nothing else of Jarvis can be imported.
"""

import json
import os
import socket
import sys


def main() -> None:
    folder, name = os.path.split(sys.argv[0])
    request = {"name": name, "arguments": sys.argv[1:], "cwd": os.getcwd(), "is_server": folder.endswith("/servers")}
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect("@SOCKET@")
        socket.send_fds(connection, [b"."], [0, 1, 2])
        connection.sendall(json.dumps(request).encode() + b"\n")
        answer = json.loads(connection.makefile().readline() or '{"status": 126}')
    if "run" in answer:
        os.execv(answer["run"], [name, *sys.argv[1:]])
    sys.exit(answer["status"])


if __name__ == "__main__":
    main()
