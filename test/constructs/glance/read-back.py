"""Reads rendered config with the libraries that Glance uses. JSON cases in, JSON results out."""

import json
import logging
import os
import ssl
import sys
import tempfile
from unittest import mock

import pymysql
import sqlalchemy
from oslo_config import cfg
from oslo_log import log
from oslo_policy import policy

TEXT_OPTIONS = {
    "database": ["connection"],
    "keystone_authtoken": ["password", "username", "project_name", "region_name"],
    "images-store": ["s3_store_access_key", "s3_store_secret_key", "s3_store_bucket"],
}


def load(case, folder):
    for name, text in case["files"].items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(text.replace("/etc/glance/glance-api.conf.d", folder).encode())
    os.environ.update(case["env"])
    conf = cfg.ConfigOpts()
    log.register_options(conf)
    for group, names in TEXT_OPTIONS.items():
        conf.register_opts([cfg.StrOpt(name) for name in names], group)
    conf.register_opt(cfg.DictOpt("inject"), "inject_metadata_properties")
    conf(["--config-dir", folder], default_config_files=[])
    return conf


def driver(url):
    _, arguments = url.get_dialect()().create_connect_args(url)
    return pymysql.Connection(defer_connect=True, **arguments)


def tls(_case, conf):
    # The files exist only in a pod, so loading them is recorded instead.
    with (
        mock.patch.object(ssl.SSLContext, "load_verify_locations") as authorities,
        mock.patch.object(ssl.SSLContext, "load_cert_chain") as client,
    ):
        context = driver(sqlalchemy.make_url(conf.database.connection)).ctx
    return {
        "files": [call.args[0] for call in authorities.call_args_list + client.call_args_list],
        "verify": context.verify_mode.name,
        "hostname": context.check_hostname,
    }


def values(case, conf):
    found = {name: conf[group][name] for group, names in TEXT_OPTIONS.items() for name in names}
    url = sqlalchemy.make_url(found.pop("connection"))
    return {
        **found,
        "db_username": url.username,
        "db_password": url.password,
        "db_password_sent": driver(url).password.decode(),
        "inject": conf.inject_metadata_properties.inject,
        "rules": policy.parse_file_contents(case["files"]["policy.yaml"]),
    }


def level(_case, conf):
    log.setup(conf, "glance")
    return logging.getLevelName(logging.getLogger("glance.api").getEffectiveLevel())


read = {"values": values, "level": level, "tls": tls}[sys.argv[1]]
results = []
for case in json.load(sys.stdin):
    with tempfile.TemporaryDirectory() as folder:
        results.append(read(case, load(case, folder)))
json.dump(results, sys.stdout)
