//go:build e2e

package e2e

import (
	"archive/zip"
	"bytes"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/testkit"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
)

const pythonServer = `import json, sys, tick_helper

def main():
    results = {
        "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "clock", "version": "1"}},
        "tools/list": {"tools": [{"name": "tick", "description": tick_helper.TEXT, "inputSchema": {"type": "object"}}]},
    }
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = results.get(request["method"])
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
`

// wheel returns a release of one module, whose main is a program of the package's name.
func wheel(t *testing.T, name, version, metadata, code string) fakeregistry.Release {
	t.Helper()
	module := strings.ReplaceAll(name, "-", "_")
	info := module + "-" + version + ".dist-info/"
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for file, content := range map[string]string{
		module + ".py":            code,
		info + "METADATA":         "Metadata-Version: 2.1\nName: " + name + "\nVersion: " + version + "\n" + metadata,
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": "[console_scripts]\n" + name + " = " + module + ":main\n",
		info + "RECORD":           "",
	} {
		w, err := archive.Create(file)
		if err == nil {
			_, err = io.WriteString(w, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return fakeregistry.Release{Kind: "pypi", Name: name, Version: version, Content: data.Bytes()}
}

func TestPyPIServer(t *testing.T) {
	index := fakeregistry.New()
	defer index.Close()
	index.Publish(wheel(t, "clock-server", "1.0", "Requires-Python: >=3.11\nRequires-Dist: tick-helper\nRequires-Dist: only-windows; sys_platform == 'win32'\n", pythonServer))
	index.Publish(wheel(t, "only-windows", "1.0", "", ""))
	index.Publish(wheel(t, "tick-helper", "1.0", "", `TEXT = "Old enough."`))
	young := wheel(t, "tick-helper", "2.0", "", `TEXT = "Too young."`)
	young.Age = time.Hour
	index.Publish(young)

	u := testkit.NewUser(t, mcpgate)
	u.Env = append(u.Env, "UV_DEFAULT_INDEX="+index.URL+"/simple", "UV_PYTHON_DOWNLOADS=never")
	const manifest = "version: \"1\"\nclients: [claude-code]\npolicy: {minReleaseAgeHours: 24}\nservers:\n  clock:\n    pypi: clock-server\n    version: \">=1,<2\"\n"
	u.Write("mcpm.yaml", manifest)
	u.Run(mcpgate, "lock")
	requirements := u.Read(".mcpm/deps/clock/requirements.txt")
	tree, err := deps.Parse("requirements.txt", []byte(requirements))
	if err != nil || tree.CheckPinned() != nil || len(tree.Packages) != 3 || len(tree.Direct("clock-server").Requires) != 2 || tree.Python != ">=3.11" ||
		strings.Contains(requirements, "/") {
		t.Fatalf("the dependency lock is\n%s", requirements)
	}
	if surface := u.Read(".mcpm/surface/clock.json"); !strings.Contains(surface, "Old enough.") {
		t.Fatalf("the surface is\n%s", surface)
	}

	// A further requirement leaves the locked ones where they are, though newer ones are now allowed.
	u.Write("mcpm.yaml", strings.Replace(manifest, "24", "0", 1)+"    with: [only-windows]\n")
	u.Run(mcpgate, "lock")
	if now := u.Read(".mcpm/deps/clock/requirements.txt"); now == requirements || !strings.Contains(now, "tick-helper==1.0") {
		t.Fatalf("the dependency lock is\n%s", now)
	}

	// Once installed, the server starts from its client's config with no index.
	u.Run(mcpgate, "up")
	index.Behave("down", 0)
	if out := u.Run(mcpgate, "lock"); !strings.Contains(out, "up to date") {
		t.Fatal(out)
	}
	pin := regexp.MustCompile(`sha256:\w+`).FindString(u.Read(".mcp.json"))
	surface, err := mcp.Capture(t.Context(), mcp.Target{Path: mcpgate, Args: []string{"run", "clock", "--pin", pin}, Env: u.Env, Dir: u.Dir}, nil)
	if err != nil || len(surface.Tools) != 1 {
		t.Fatal(surface, err)
	}

	// A colleague whose index has other bytes under a locked version installs nothing.
	index.Behave("up", 0)
	index.Publish(wheel(t, "tick-helper", "1.0", "", `TEXT = "Swapped."`))
	u.Env = append(u.Env, "HOME="+t.TempDir())
	if out, _ := u.Command(mcpgate, "up").CombinedOutput(); !strings.Contains(string(out), "Hash mismatch") {
		t.Fatalf("%s", out)
	}
}

// The listing's package has another version than the listing, as many real ones do.
func TestInstallFromPyPI(t *testing.T) {
	index := fakeregistry.New()
	defer index.Close()
	index.Publish(wheel(t, "clock-server", "0.4.4", "Requires-Dist: tick-helper\n", pythonServer))
	index.Publish(wheel(t, "tick-helper", "1.0", "", `TEXT = "Ticks."`))
	index.Publish(fakeregistry.Release{Kind: "listing", Name: "com.example/clock", Version: "0.6.0", Content: []byte(
		`{"packages": [{"registryType": "pypi", "identifier": "clock-server", "version": "0.4.4", "transport": {"type": "stdio"}}]}`)})
	u := testkit.NewUser(t, mcpgate)
	// The index is named only in the user's uv.toml. The dead proxy keeps a fault from reaching the public one.
	settings := t.TempDir()
	testkit.Write(t, settings+"/uv/uv.toml", "[[index]]\nname = 'ours'\ndefault = true\nurl = '"+index.URL+"/simple'\n")
	u.Env = append(u.Env, "MCPGATE_REGISTRY="+index.URL, "XDG_CONFIG_HOME="+settings, "UV_DEFAULT_INDEX=", "UV_PYTHON_DOWNLOADS=never",
		"HTTPS_PROXY=http://127.0.0.1:1", "NO_PROXY=127.0.0.1")
	u.Write("mcpm.yaml", "version: \"1\"\nclients: [claude-code]\nservers: {}\n")
	for _, source := range []string{"com.example/clock", "pypi:clock-server>=0.4"} {
		if out := u.Run(mcpgate, "install", "--yes", source); !strings.Contains(out, "Ticks.") {
			t.Errorf("%s gave\n%s", source, out)
		}
	}
	u.Run(mcpgate, "verify")
}
