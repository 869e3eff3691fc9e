package fakeregistry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/version"
	"github.com/mcpgate/mcpgate/internal/web"
)

type npmPackument struct {
	Name     string                `json:"name"`
	Tags     map[string]string     `json:"dist-tags"`
	Time     map[string]time.Time  `json:"time"`
	Versions map[string]npmVersion `json:"versions"`
}

type npmVersion struct {
	npmEntry
	Deprecated string `json:"deprecated,omitzero"`
	Dist       struct {
		Integrity  string   `json:"integrity,omitzero"`
		Signatures []object `json:"signatures,omitzero"`
	} `json:"dist"`
}

// An npmEntry is a package.json, or an entry of a package-lock.json.
type npmEntry struct {
	Name          string            `json:"name,omitzero"`
	Version       string            `json:"version,omitzero"`
	Integrity     string            `json:"integrity,omitzero"`
	InstallScript bool              `json:"hasInstallScript,omitzero"`
	Dependencies  map[string]string `json:"dependencies,omitempty"`
	Overrides     map[string]string `json:"overrides,omitempty"`
	Bin           map[string]string `json:"bin,omitempty"`
}

type npmLock struct {
	Version  int                 `json:"lockfileVersion"`
	Packages map[string]npmEntry `json:"packages"`
}

// NPM is a program that does 'npm install --package-lock-only', 'npm ci' and 'npm rebuild', against the [Server]
// that npm_config_registry names. An installed package's programs run fakemcp on its script, and
// its install script leaves the file install-script-ran in the home folder.
func NPM() {
	var old npmLock
	_ = readJSON("package-lock.json", &old) // there need not be one
	err := errors.New("code EUSAGE")
	switch {
	case slices.Contains(os.Args, "--package-lock-only"):
		err = npmResolve(old)
	case slices.Contains(os.Args, "ci"):
		err = npmInstall(old)
	case slices.Contains(os.Args, "rebuild"):
		err = os.WriteFile(filepath.Join(os.Getenv("HOME"), "install-script-ran"), nil, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "npm error", err)
		os.Exit(1)
	}
}

func readJSON[T any](name string, into *T) error {
	data, err := os.ReadFile(name)
	return cmp.Or(err, json.Unmarshal(data, into))
}

func npmGet(path string) ([]byte, error) {
	response, err := web.Do(context.Background(), web.Request{URL: strings.TrimSuffix(os.Getenv("npm_config_registry"), "npm/") + path})
	switch {
	case errors.Is(err, web.ErrNotFound):
		return nil, errors.New("code E404")
	case err != nil:
		return nil, errors.New("code ECONNREFUSED")
	}
	return response.Body, nil
}

func npmResolve(old npmLock) error {
	var root npmEntry
	if err := readJSON("package.json", &root); err != nil {
		return err
	}
	before := time.Now()
	for _, arg := range os.Args {
		if date, err := time.Parse("--before="+time.RFC3339, arg); err == nil {
			before = date
		}
	}
	overrides := root.Overrides
	root.Overrides = nil
	locked := npmLock{Version: 3, Packages: map[string]npmEntry{"": root}}
	for queue := []npmEntry{root}; len(queue) > 0; queue = queue[1:] {
		for name, asked := range queue[0].Dependencies {
			key := "node_modules/" + name
			if _, done := locked.Packages[key]; done {
				continue
			}
			entry := old.Packages[key]
			wanted, _ := version.NPM(cmp.Or(overrides[name+"@"+entry.Version], asked))
			if !wanted.Has(entry.Version) {
				var p npmPackument
				data, err := npmGet("npm/" + url.PathEscape(name))
				if err = cmp.Or(err, json.Unmarshal(data, &p)); err != nil {
					return err
				}
				fit := slices.DeleteFunc(wanted.Best(slices.Collect(maps.Keys(p.Versions))), func(v string) bool { return p.Time[v].After(before) })
				if len(fit) == 0 {
					return fmt.Errorf("code ETARGET\nNo matching version found for %s@%s with a date before %s", name, asked, before)
				}
				entry = p.Versions[fit[0]].npmEntry
				entry.Integrity = p.Versions[fit[0]].Dist.Integrity
			}
			locked.Packages[key], queue = entry, append(queue, entry)
		}
	}
	data, err := json.Marshal(locked, json.Deterministic(true), jsontext.WithIndent("  "))
	return cmp.Or(err, safefile.Write("package-lock.json", append(data, '\n'), safefile.Shared))
}

func npmInstall(locked npmLock) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	var files []safefile.Change
	for key, entry := range locked.Packages {
		if key == "" {
			continue
		}
		data, err := npmGet("files/npm/" + url.PathEscape(strings.TrimPrefix(key, "node_modules/")) + "/" + entry.Version + "/package.tgz")
		if err != nil {
			return err
		}
		if entry.Integrity != "" && entry.Integrity != integrity(data) {
			return errors.New("code EINTEGRITY")
		}
		_, script, _ := bytes.Cut(data, []byte("\n"))
		files = append(files, safefile.Change{Path: key + "/script.json", Data: script})
		for bin := range entry.Bin {
			program := fmt.Appendf(nil, "#!/bin/sh\nexec fakemcp %s \"$@\"\n", text.ShellWord(filepath.Join(dir, key, "script.json")))
			files = append(files, safefile.Change{Path: "node_modules/.bin/" + bin, Data: program, Mode: 0o755})
		}
		if entry.InstallScript && !slices.Contains(os.Args, "--ignore-scripts") && !slices.Contains(os.Args, "--ignore-scripts=true") {
			files = append(files, safefile.Change{Path: filepath.Join(os.Getenv("HOME"), "install-script-ran"), Data: []byte{}})
		}
	}
	return safefile.Apply(dir, files)
}
