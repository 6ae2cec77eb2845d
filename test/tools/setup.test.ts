import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { prepare } from '../../tools/bootstrap/prepare.js';
import { packReleases, serveReleases } from '../../tools/images/pulumi-mirror.js';
import { releaseArchives } from '../../tools/setup/pulumi-release.js';
import { which } from '../../tools/setup/tool.js';
import { launch, temporaryFolder } from './processes.js';

beforeAll(prepare);

/** Sets up an empty cache, and a PATH that has only these mock commands, as shell scripts. */
function machine(commands = {}, variables = {}) {
  const home = temporaryFolder();
  const [bin, cache] = [join(home, 'bin'), join(home, 'cache')];
  mkdirSync(bin);
  for (const [name, script] of Object.entries(commands)) {
    writeFileSync(join(bin, name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
  }
  const env = {
    PATH: bin,
    GLANCE_OPERATOR_CACHE: cache,
    KUBERNETES_VERSION: undefined,
    ...variables,
  };
  return {
    bin,
    cache,
    setUp: () => launch(['tools/bootstrap/main.js', 'tools/setup/print-path.js'], env).ended,
    /** Fills a cache entry. With `pause`, the entry stays half done until stdin is closed. */
    fill(content, { pause = false } = {}) {
      const program = `
        import { once } from 'node:events';
        import { writeFileSync } from 'node:fs';
        import { cached } from './dist/tools/setup/cache.js';
        console.log(await cached('thing', 1, async (folder) => {
          writeFileSync(folder + '/${content}', '');
          console.error('filling');
          if (${pause}) await once(process.stdin.resume(), 'end');
        }));`;
      return launch(['--input-type=module', '--eval', program], env);
    },
  };
}

const kubernetes = {
  etcd: 'echo etcd Version: 3.10.0',
  'kube-apiserver': 'echo Kubernetes v1.35.1',
  'kube-controller-manager': '',
  'kube-scheduler': '',
  kubectl: 'echo Client Version: v1.35.1',
};

describe('the cache', () => {
  const contentOf = async ({ ended }) => readdirSync((await ended).stdout.trim());

  test('a killed set-up leaves neither a lock nor a half-made entry', async () => {
    const { fill, cache } = machine();
    const killed = fill('half', { pause: true });
    await killed.prints(/filling/);
    killed.child.kill('SIGKILL');
    await killed.ended;
    expect(await contentOf(fill('whole'))).toEqual(['whole']);
    expect(readdirSync(cache, { recursive: true }).join()).not.toContain('half');
  });

  test('a second set-up waits for the first, and takes its result', async () => {
    const { fill } = machine();
    const first = fill('first', { pause: true });
    await first.prints(/filling/);
    const second = fill('second');
    await second.prints(/Waiting for another set-up/);
    first.child.stdin.end();
    expect(await contentOf(second)).toEqual(['first']);
  });
});

describe('the toolchain', () => {
  test('suitable tools on PATH are used as they are, in silence', async () => {
    const pulumi = { pulumi: 'echo v3.300.0', 'pulumi-resource-kubernetes': '' };
    const { setUp, cache } = machine({ ...kubernetes, ...pulumi });
    const { code, stdout, stderr } = await setUp();
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    expect(stdout).not.toContain(cache);
  });

  test('an installed Pulumi is not built, and fetches its provider into the cache', async () => {
    const pulumi = `[ "$1" = version ] && exec echo v3.300.0
      mkdir -p "$PULUMI_HOME/plugins/$3-$4-$5"
      echo fetched > "$PULUMI_HOME/plugins/$3-$4-$5/pulumi-$3-$4"`;
    const { setUp, cache } = machine({ ...kubernetes, pulumi });
    const folder = (await setUp()).stdout.split(':').find((path) => path.startsWith(cache));
    expect(readFileSync(join(folder, 'pulumi-resource-kubernetes'), 'utf8')).toBe('fetched\n');
  });

  test.each([
    ['missing', {}],
    ['too old', { etcd: 'echo etcd Version: 3.3.99' }],
    ['broken', { etcd: 'exit 1' }],
  ])('without micromamba, a tool that is %s gets one line of advice', async (_, commands) => {
    const { code, stderr } = await machine(commands).setUp();
    expect(code).toBe(1);
    expect(stderr).toMatch(
      /^Missing etcd \(3\.4\.16 or later\).*install micromamba with `.+`.*\n$/,
    );
  });

  test('without Go, it says how to get that or to skip the build', async () => {
    const { code, stderr } = await machine(kubernetes).setUp();
    expect(code).toBe(1);
    expect(stderr).toMatch(/To skip this build, install Pulumi.*\nMissing go .*micromamba.*\n$/);
  });

  test('a Kubernetes that was asked for is not replaced by a later one on PATH', async () => {
    const { stderr } = await machine(kubernetes, { KUBERNETES_VERSION: '1.29.4' }).setUp();
    expect(stderr).toMatch(/^Missing kube-apiserver.*1\.29\.4/);
  });

  test('a failed download is quoted, and leaves nothing in the cache', async () => {
    const { setUp, cache } = machine({ micromamba: 'echo no route to host >&2; exit 1' });
    expect((await setUp()).stderr).toMatch(/micromamba create failed:\nno route to host\n$/);
    expect(readdirSync(cache)).toEqual([]);
  });
});

// The releases are mock binaries on a loopback server. curl and tar are the real ones.
describe("Pulumi's released binaries", () => {
  const BINARIES = ['pulumi', 'pulumi-language-yaml', 'pulumi-resource-kubernetes'];
  const [, provider] = releaseArchives();
  let root, mirror;

  function downloader(commands = {}, variables = {}) {
    const env = { GLANCE_OPERATOR_PULUMI_MIRROR: mirror.url, no_proxy: '*', ...variables };
    const made = machine({ ...kubernetes, ...commands }, env);
    for (const name of ['curl', 'tar', 'gzip']) symlinkSync(which(name), join(made.bin, name));
    return made;
  }

  function binaryOn(path, name) {
    const folder = path.split(':').find((each) => existsSync(join(each, name)));
    return readFileSync(join(folder, name), 'utf8');
  }

  beforeEach(async () => {
    const bin = temporaryFolder();
    root = temporaryFolder();
    for (const name of BINARIES) writeFileSync(join(bin, name), `released ${name}`);
    await packReleases(bin, root);
    mirror = await serveReleases(root);
  });
  afterEach(() => mirror.close());

  test('are downloaded once, and need no Go', async () => {
    const { setUp } = downloader();
    const { code, stdout } = await setUp();
    expect(code).toBe(0);
    for (const name of BINARIES) expect(binaryOn(stdout, name)).toBe(`released ${name}`);
    expect(await setUp()).toEqual({ code, stdout, stderr: '' });
    expect(mirror.requests).toHaveLength(4);
  });

  test('are those of the architecture that an image is built for', async () => {
    const { stderr } = await downloader({}, { GOARCH: 'riscv64' }).setUp();
    expect(stderr).toMatch(/does not list pulumi-v3\.245\.0-\w+-riscv64\.tar\.gz/);
  });

  test.each([
    [
      'altered',
      provider.name,
      'other bytes',
      /was discarded, because its SHA-256 is \w{64} and not/,
    ],
    [
      'not listed',
      provider.checksums,
      '',
      /checksums.txt does not list pulumi-resource-kubernetes/,
    ],
    ['missing', provider.name, undefined, /curl.*failed:\n.*404/],
  ])(
    'an archive that is %s leaves nothing, and the build takes over',
    async (_, file, text, why) => {
      const path = join(root, provider.release, file);
      if (text === undefined) rmSync(path);
      else writeFileSync(path, text);
      const { setUp, cache } = downloader();
      const { stderr } = await setUp();
      expect(stderr).toMatch(why);
      expect(stderr).toMatch(/cannot be had[^]*has to be built[^]*Missing go/);
      expect(readdirSync(cache).filter((name) => name.startsWith('pulumi'))).toEqual([]);
    },
  );

  test('are not asked for again once they have been compiled', async () => {
    const go = `case $1 in
      version) echo go1.99.0;;
      mod) mkdir -p module/cmd/pulumi-resource-kubernetes
        touch module/cmd/pulumi-resource-kubernetes/schema.json
        echo '{"Dir": "'$PWD'/module"}';;
      build) mkdir bin; for name in ${BINARIES.join(' ')}; do echo compiled >bin/$name; done;;
    esac`;
    rmSync(join(root, 'pulumi/releases'), { recursive: true });
    const { setUp } = downloader({ go });
    expect(binaryOn((await setUp()).stdout, 'pulumi')).toBe('compiled\n');
    expect((await setUp()).stderr).toBe('');
    expect(mirror.requests).toHaveLength(1);
  });
});
