package hack

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// machine is one with Linux and the base utilities, and no conda. Its curl copies from the folder "web".
const machine = `set -e
mkdir bin
for program in bash cat chmod cp dirname env find grep gzip mkdir mktemp mv rm sed sha256sum shasum tar; do
	! path=$(command -v $program) || ln -s "$path" bin
done
cat >bin/curl <<'END'
#!/usr/bin/env bash
while [ $# -gt 0 ]; do [ "$1" != --output ] || cp "$WEB/${3#https://}" "$2" || exit 22; shift; done
END
printf '#!/bin/sh\n[ $2 = GOHOSTOS ] && echo linux || echo amd64\n' >bin/go
chmod +x bin/curl bin/go
sum() { { sha256sum || shasum -a 256; } <"$1" 2>/dev/null; }
# publish FOLDER FILE SUMS PROGRAM... makes a release, whose programs print their own names.
publish() {
	folder=$PWD/web/$1 file=$2 sums=$3 && shift 3 && mkdir -p "$folder" && pushd "$(mktemp -d ./release.XXXX)" >/dev/null
	for program; do mkdir -p "$(dirname "$program")" && printf '#!/bin/sh\necho %s\n' "${program##*/}" >"$program" && chmod +x "$program"; done
	if [[ $file = *.tar.gz ]]; then tar -czf "$folder/$file" "$@"; else cat "$1" >"$folder/$file"; fi
	sum "$folder/$file" >"$folder/$sums" && popd >/dev/null
}
tool() { path=$(PATH=$PWD/bin WEB=$PWD/web TOOLS=$PWD/tools "$SCRIPT" "$1") && "$path"; }
`

func onMachine(t *testing.T, script string) (string, error) {
	t.Helper()
	tool, err := filepath.Abs("tool.sh")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-c", machine+script)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "SCRIPT="+tool)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

const (
	helm       = "publish get.helm.sh helm-v3.9.0-linux-amd64.tar.gz helm-v3.9.0-linux-amd64.tar.gz.sha256sum linux-amd64/helm\n"
	scheduler  = "publish dl.k8s.io/release/v1.34.3/bin/linux/amd64 kube-scheduler kube-scheduler.sha256 kube-scheduler\n"
	prometheus = "publish github.com/prometheus/prometheus/releases/download/v3.5.0 prometheus-3.5.0.linux-amd64.tar.gz sha256sums.txt " +
		"p/prometheus p/promtool\n"
	syft = "publish github.com/anchore/syft/releases/download/v1.44.0 syft_1.44.0_linux_amd64.tar.gz syft_1.44.0_checksums.txt syft\n"
)

func TestToolsComeFromTheirReleasesWithoutConda(t *testing.T) {
	for _, c := range []struct{ name, script, want string }{
		{"an archive", helm + "tool helm-oldest", "helm"},
		{"a bare program", scheduler + "tool kube-scheduler", "kube-scheduler"},
		{"one of two programs", prometheus + "tool promtool", "promtool"},
		{"only once", syft + "tool syft && rm -r web && tool syft", "syft\nsyft"},
	} {
		if out, err := onMachine(t, c.script); err != nil || !strings.HasSuffix(out, "\n"+c.want+"\n") {
			t.Errorf("%s: %v:\n%s", c.name, err, out)
		}
	}
}

func TestToolThatIsDamagedOrMissingIsNotInstalled(t *testing.T) {
	for script, want := range map[string]string{
		helm + "echo >>web/get.helm.sh/helm-v3.9.0-linux-amd64.tar.gz\n": "does not have the checksum",
		"": "Cannot get helm",
		helm + "rm -f bin/sha256sum bin/shasum\n": "shasum",
	} {
		out, err := onMachine(t, script+`! tool helm-oldest && [ -z "$(find tools -type f)" ]`)
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("%v, and no %q in:\n%s", err, want, out)
		}
	}
}

func TestCondaIsPreferred(t *testing.T) {
	const conda = `cat >bin/micromamba <<'END'
#!/usr/bin/env bash
mkdir -p "$5/bin" && printf '#!/bin/sh\necho %s\n' "$8 $9" >"$5/bin/helm" && chmod +x "$5/bin/helm"
END
chmod +x bin/micromamba
`
	if out, err := onMachine(t, helm+conda+"tool helm-oldest"); err != nil || !strings.Contains(out, "conda-forge kubernetes-helm=3.9.0") {
		t.Errorf("%v:\n%s", err, out)
	}
}
