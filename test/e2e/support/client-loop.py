"""Uploads, downloads and deletes images with openstacksdk until stdin closes.

Prints a line for each round: "ok", or the error.
"""

import logging
import os
import select
import sys

import openstack

# The SDK retries a broken connection once, with a warning. That counts as a failure too.
logging.basicConfig(stream=sys.stdout, level=logging.WARNING)

images = openstack.connect().image

while not select.select([sys.stdin], [], [], 0.5)[0]:
    try:
        data = bytes(512) + os.urandom(64 * 1024)
        image = images.create_image(
            "loop", data=data, disk_format="raw", container_format="bare", allow_duplicates=True
        )
        assert images.download_image(image).content == data, "the download differs"
        images.delete_image(image, ignore_missing=False)
        print("ok", flush=True)
    except Exception as error:
        print(repr(error), flush=True)
