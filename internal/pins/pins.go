//go:build pins

// Package pins holds the chosen library versions in go.mod until each has an importer.
package pins

import (
	_ "github.com/Masterminds/semver/v3"
	_ "github.com/agnivade/levenshtein"
	_ "github.com/aymanbagabas/go-udiff"
	_ "github.com/cedar-policy/cedar-go"
	_ "github.com/coregx/ahocorasick"
	_ "github.com/go-git/go-git/v5/plumbing/object"
	_ "github.com/go-json-experiment/json/jsontext"
	_ "github.com/gofrs/flock"
	_ "github.com/google/go-containerregistry/pkg/registry"
	_ "github.com/google/go-containerregistry/pkg/v1/random"
	_ "github.com/google/go-containerregistry/pkg/v1/remote"
	_ "github.com/gowebpki/jcs"
	_ "github.com/modelcontextprotocol/go-sdk/auth"
	_ "github.com/modelcontextprotocol/go-sdk/mcp"
	_ "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
	_ "github.com/owenrumney/go-sarif/v2/sarif"
	_ "github.com/pelletier/go-toml/v2"
	_ "github.com/rogpeppe/go-internal/testscript"
	_ "github.com/santhosh-tekuri/jsonschema/v6"
	_ "github.com/spf13/cobra"
	_ "github.com/tailscale/hujson"
	_ "github.com/zalando/go-keyring"
	_ "golang.org/x/sync/errgroup"
	_ "golang.org/x/term"
	_ "golang.org/x/text/unicode/norm"
	_ "gopkg.in/yaml.v3"
	_ "mvdan.cc/sh/v3/syntax"
	_ "pgregory.net/rapid"
)
