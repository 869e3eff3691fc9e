package lock

import "testing"

func TestSatisfies(t *testing.T) {
	npm := Entry{Artifact: Artifact{RegistryType: NPM, Identifier: "a", PackageVersion: "1.4.2"}}
	listed := Entry{Version: "2024.01", Artifact: npm.Artifact}
	pypi := Entry{Artifact: Artifact{RegistryType: PyPI, Identifier: "a", PackageVersion: "1.4"}}
	image := Entry{Artifact: Artifact{RegistryType: OCI, Identifier: "a", PackageVersion: "1", ImageDigest: "sha256:aa"}}
	remote := Entry{Artifact: Artifact{RegistryType: URL, URL: "https://example.com/a"}}
	for _, c := range []struct {
		entry  Entry
		source Source
		want   bool
	}{
		{npm, Source{NPM: "a"}, true},
		{npm, Source{NPM: "a", Version: "^1.2.0"}, true},
		{npm, Source{NPM: "a", Version: "~1.2.0"}, false},
		{npm, Source{NPM: "a", Version: "github:a/a"}, false},
		{npm, Source{NPM: "a", Version: "next"}, false},
		{Entry{DistTag: "next", Artifact: npm.Artifact}, Source{NPM: "a", Version: "next"}, true},
		{Entry{DistTag: "next", Artifact: npm.Artifact}, Source{NPM: "a"}, false},
		{npm, Source{NPM: "b"}, false},
		{npm, Source{PyPI: "a"}, false},
		{npm, Source{Version: "latest"}, false},
		{listed, Source{Version: "latest"}, true},
		{listed, Source{Version: "2024.01"}, true},
		{listed, Source{Version: "^1.4.0"}, false},
		{listed, Source{NPM: "a"}, false},
		{pypi, Source{PyPI: "a", Version: "1.4.0"}, true},
		{pypi, Source{PyPI: "a", Version: ">1.4"}, false},
		{image, Source{OCI: "a", Version: "1"}, true},
		{image, Source{OCI: "a", Version: "1@sha256:aa"}, true},
		{image, Source{OCI: "a", Version: "1@sha256:bb"}, false},
		{image, Source{OCI: "a"}, false},
		{remote, Source{URL: "https://example.com/a"}, true},
		{remote, Source{URL: "https://example.com/b"}, false},
	} {
		if err := c.entry.Satisfies(&Server{Source: c.source}); (err == nil) != c.want {
			t.Errorf("%+v against %+v: %v", c.entry.Artifact, c.source, err)
		}
	}
}
