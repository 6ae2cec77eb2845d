"""Opens Glance's database, and judges whether its schema is one that this Glance should use."""

from report import Failure


def limit_retries():
    """The API would wait for its database for ever."""
    from oslo_config import cfg
    from oslo_db import options

    options.set_defaults(cfg.CONF)
    cfg.CONF.set_override("max_retries", 0, group="database")


def connect():
    from glance.db.sqlalchemy import api

    return api.get_engine().connect()


def check_schema(report, expected):
    """Returns the names of the tables. A schema that is not `expected` is a failure of its own."""
    import sqlalchemy

    try:
        with connect() as db:
            name, tables = db.engine.url.database, sqlalchemy.inspect(db).get_table_names()
            has_images = "images" in tables and first_column(db, "SELECT 1 FROM images LIMIT 1")
            versions = "alembic_version" in tables and first_column(
                db, "SELECT version_num FROM alembic_version"
            )
    except sqlalchemy.exc.DBAPIError as error:
        raise Failure(f"{type(error.orig).__name__}: {error.orig}") from error

    with report.part("schema"):
        if expected == "installed" and "images" not in tables:
            raise Failure(
                f'the database "{name}" is empty, but this Glance is installed. Correct '
                "spec.database, or clear status.syncedSchema to start again with no images"
            )
        # A first db-sync that was interrupted also leaves an older schema, but one without images.
        if expected == "new" and has_images and latest_version() not in (versions or []):
            raise Failure(
                f'the database "{name}" has the images of another Glance, in the schema '
                f"{', '.join(versions or ['of an unknown version'])}, which db-sync would migrate. "
                "Correct spec.database, or allow that by annotating this Glance with "
                "glance-operator/installed-release and the value of spec.openStackRelease"
            )
    return tables


def first_column(db, query):
    return list(db.exec_driver_sql(query).scalars())


def latest_version():
    from glance.db import migration
    from glance.db.sqlalchemy import alembic_migrations

    return alembic_migrations.get_alembic_branch_head(migration.CONTRACT_BRANCH)
