"""Starts Glance's WSGI application, and prints its filters and the options that features set."""

import gc
import json
import os

from glance.async_.flows import api_image_import  # noqa: F401
from glance.async_.flows.plugins import image_conversion, inject_image_metadata  # noqa: F401
from glance.wsgi.api import application  # noqa: F401
from oslo_config.cfg import CONF

loaded = {type(each).__name__ for each in gc.get_objects()}
report = {
    "filters": sorted(loaded & {"AuthProtocol", "CacheFilter"}),
    "cacheBytes": CONF.image_cache_max_size,
    "staging": CONF.os_glance_staging_store.filesystem_store_datadir,
    "plugins": CONF.image_import_opts.image_import_plugins,
    "format": CONF.image_conversion.output_format,
    "inject": CONF.inject_metadata_properties.inject,
    "ignoredRoles": CONF.inject_metadata_properties.ignore_user_roles,
}
print(json.dumps(report), flush=True)
# Glance's own threads would keep the process alive.
os._exit(0)
