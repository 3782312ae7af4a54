"""Jobs for a worker process to import."""

import time
from itertools import count


def echo(connection, value):
    return value


def count_until_stopped(connection, value):
    counter = count()
    while not connection.stop_event.wait(0.01):
        connection.send_update(next(counter))
    return value


def hang(connection):
    connection.report_progress(1, 2)
    time.sleep(600)
