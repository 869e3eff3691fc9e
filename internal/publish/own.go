package publish

import (
	"errors"
	"io/fs"

	"github.com/mcpgate/mcpgate/internal/confedit"
	"github.com/mcpgate/mcpgate/lock"
)

// An ownPackage is what package.json or pyproject.toml says. It is zero if there is neither.
type ownPackage struct {
	kind                                             lock.Kind
	name, version, description, homepage, repository string
	// mcpName is how an npm package proves whose listing it is.
	mcpName string
}

// readOwn reads the folder's package: that of the given kind, if there are two.
func readOwn(files lock.Files, kind lock.Kind) (ownPackage, error) {
	names := []string{"package.json", "pyproject.toml"}
	if kind == lock.PyPI {
		names[0], names[1] = names[1], names[0]
	}
	for _, name := range names {
		data, err := files.ReadFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return ownPackage{}, err
		}
		doc, err := confedit.Parse(name, data)
		if err != nil {
			return ownPackage{}, err
		}
		if name == "package.json" {
			return describe(lock.NPM, doc.Get()), nil
		}
		return describe(lock.PyPI, doc.Get("project")), nil
	}
	return ownPackage{}, nil
}

func describe(kind lock.Kind, n *confedit.Node) ownPackage {
	first := func(nodes ...*confedit.Node) string {
		for _, node := range nodes {
			if node.Is(confedit.StringKind) {
				return node.Text
			}
		}
		return ""
	}
	urls := n.Get("urls")
	return ownPackage{
		kind: kind, name: first(n.Get("name")), version: first(n.Get("version")), description: first(n.Get("description")), mcpName: first(n.Get("mcpName")),
		homepage:   first(n.Get("homepage"), urls.Get("Homepage"), urls.Get("homepage")),
		repository: first(n.Get("repository"), n.Get("repository", "url"), urls.Get("Repository"), urls.Get("repository"), urls.Get("Source"), urls.Get("source")),
	}
}
