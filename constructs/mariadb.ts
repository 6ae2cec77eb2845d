import { ApiObject } from 'cdk8s';
import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import * as z from 'zod';
import { kinds, type Kind } from '../crds/kinds.js';
import { text } from '../crds/schema/fields.js';
import { dependOn, setChildOptions } from './child.js';
import { checkProps, subjectOf } from './props.js';
import { opaque } from './config/objects.js';

export interface MariaDbAccount {
  /** @default the name of the objects */
  readonly name?: string;
  /** The Secret and key that hold the account's password. */
  readonly passwordSecretKeyRef: { readonly name: string; readonly key: string };
  /** @default 10, the MariaDB operator's own */
  readonly maxUserConnections?: number;
}

export interface MariaDbDatabaseProps {
  /** The name of each object. */
  readonly name: string;
  /** @default the chart's namespace */
  readonly namespace?: string;
  /** The MariaDB resource. */
  readonly clusterName: string;
  /** @default the namespace of the objects */
  readonly clusterNamespace?: string;
  /** The name of the schema. */
  readonly database: string;
  /**
   * Whether deleting the Database object drops the schema.
   * @default 'Retain'
   */
  readonly deletionPolicy?: 'Retain' | 'Delete';
  /** @default no User and no Grant, for logins that are issued elsewhere */
  readonly account?: MariaDbAccount;
  /** Instead of `account`: the name of an account that another `MariaDbDatabase` makes. */
  readonly grantTo?: string;
}

const requiredProps = z.object({ name: text, clusterName: text, database: text });

/** A schema and an account with all rights to it, as objects of the MariaDB operator. */
export class MariaDbDatabase extends Construct {
  readonly database: ApiObject;
  readonly user?: ApiObject;
  readonly grant?: ApiObject;

  readonly #props: MariaDbDatabaseProps;

  constructor(scope: Construct, id: string, props: MariaDbDatabaseProps) {
    super(scope, id);
    checkProps(subjectOf(new.target, scope, id), requiredProps, props);
    this.#props = props;
    const { name, database, deletionPolicy, account, grantTo } = props;

    this.database = this.#add(kinds.Database, {
      immutable: { name: database, characterSet: 'utf8', collate: 'utf8_general_ci' },
      mutable: { cleanupPolicy: deletionPolicy === 'Delete' ? 'Delete' : 'Skip' },
    });
    if (account) {
      const { name: username, ...mutable } = account;
      this.user = this.#add(kinds.User, { immutable: username ? { name: username } : {}, mutable });
    }
    const username = account ? (account.name ?? name) : grantTo;
    if (username === undefined) return;
    this.grant = this.#add(kinds.Grant, {
      immutable: { privileges: ['ALL PRIVILEGES'], database, table: '*', username },
    });
    dependOn(this.grant, this.database, this.user);
  }

  /** The MariaDB operator's webhook refuses a change to `mariaDbRef` or an `immutable` field. */
  #add({ apiVersion, kind }: Kind, spec: { immutable?: object; mutable?: object }): ApiObject {
    const { name, namespace, clusterName, clusterNamespace } = this.#props;
    const mariaDbRef = { name: clusterName, namespace: clusterNamespace };
    const object = new ApiObject(this, kind, {
      apiVersion,
      kind,
      metadata: { name, namespace },
      spec: { mariaDbRef, ...spec.immutable, ...spec.mutable },
    });
    setChildOptions(object, {
      replaceOnChanges: [
        ['spec', 'mariaDbRef', 'name'],
        ...Object.keys(spec.immutable ?? {}).map((field) => ['spec', field]),
      ],
      ignoreChanges: [['spec', 'mariaDbRef', 'waitForIt']],
    });
    return object;
  }
}

/** The MariaDB operator rereads a User's password at once only from a Secret with this label. */
export const MARIADB_WATCH_LABEL = 'k8s.mariadb.com/watch';

interface AccountSecretProps {
  readonly name: string;
  readonly namespace?: string;
  readonly password: string;
}

/**
 * A copy of the database's password for a managed User. The MariaDB operator follows only a
 * Secret that has its label, and the user's own Secret is not ours to label.
 */
export class AccountSecret extends k8s.KubeSecret {
  constructor(scope: Construct, id: string, { name, namespace, password }: AccountSecretProps) {
    super(scope, id, {
      metadata: { name, namespace, labels: { [MARIADB_WATCH_LABEL]: 'true' } },
      ...opaque({ password }),
    });
  }
}

/** The fields of a MariaDB resource that say where it takes writes. */
export interface MariaDbServer {
  readonly spec?: {
    readonly port?: number;
    readonly replication?: { readonly enabled?: boolean };
    readonly galera?: { readonly enabled?: boolean };
  };
}

/**
 * The Service that takes a MariaDB resource's writes, and its port if the resource names one. With
 * replication or Galera, the Service that bears the resource's own name includes the replicas.
 */
export function mariaDbAddress(
  clusterName: string,
  namespace: string,
  { spec }: MariaDbServer = {},
): { host: string; port?: number } {
  const replicated = spec?.replication?.enabled === true || spec?.galera?.enabled === true;
  return {
    host: `${clusterName}${replicated ? '-primary' : ''}.${namespace}.svc`,
    port: spec?.port,
  };
}
