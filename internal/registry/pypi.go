package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/html"

	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/web"
)

// A simplePage is a project's page in the simple API (PEP 691).
type simplePage struct {
	Meta struct {
		Version loose `json:"api-version"`
	} `json:"meta"`
	Files  []simpleFile `json:"files"`
	Status struct {
		Status loose `json:"status"`
	} `json:"project-status"`
}

type simpleFile struct {
	Name   string `json:"filename"`
	Hashes struct {
		SHA256 string `json:"sha256"`
	} `json:"hashes"`
	Uploaded loose `json:"upload-time"`
	Yanked   loose `json:"yanked"`
	// Provenance is the address of its attestations.
	Provenance loose `json:"provenance"`
}

// pypi asks the indexes in uv's order. As in uv, the first that has the name is the only one to count.
func pypi(ctx context.Context, name string) (p *Package, err error) {
	indexes, err := deps.ReadIndexes()
	if err != nil {
		return nil, err
	}
	for _, index := range append(indexes.Extra, cmp.Or(indexes.Default, "https://pypi.org/simple")) {
		if p, err = askIndex(ctx, index, deps.NormalName(name)); !errors.Is(err, web.ErrNotFound) {
			break
		}
	}
	return p, err
}

// askIndex reads one index, given as URL or NAME=URL.
func askIndex(ctx context.Context, index, name string) (*Package, error) {
	header := http.Header{"Accept": {"application/vnd.pypi.simple.v1+json, text/html;q=0.1"}}
	if label, address, ok := strings.Cut(index, "="); ok && !strings.Contains(label, ":") {
		index, label = address, "UV_INDEX_"+strings.ToUpper(strings.ReplaceAll(deps.NormalName(label), "-", "_"))
		if credentials := os.Getenv(label+"_USERNAME") + ":" + os.Getenv(label+"_PASSWORD"); credentials != ":" {
			header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(credentials)))
		}
	}
	if u, err := url.Parse(index); err == nil && u.User == nil && header.Get("Authorization") == "" {
		if credentials := netrcLogin(u.Hostname()); credentials != "" {
			header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(credentials)))
		}
	}
	request := web.Request{URL: strings.TrimRight(index, "/") + "/" + name + "/", Header: header, Limit: indexLimit}
	response, err := web.Do(ctx, request)
	if err != nil {
		return nil, err
	}
	var page simplePage
	isJSON := json.Unmarshal(response.Body, &page) == nil && page.Files != nil
	if !isJSON {
		page = parseSimpleHTML(response.Body)
	}
	p := page.releases(name)
	// A proxy's sign-in page has no files either, and must not read as a package that was deleted.
	if len(p.Releases) == 0 && !isJSON && page.Status.Status == "" {
		return nil, web.Nonsense(index)
	}
	p.proofs = func(ctx context.Context, _ string, hashes []string) (*Proofs, error) {
		return page.proofs(ctx, request, hashes)
	}
	return p, nil
}

// netrcLogin returns LOGIN:PASSWORD from the host's entry in the user's .netrc, or "".
func netrcLogin(host string) string {
	var words []string
	for line := range strings.Lines(string(usersFile(cmp.Or(os.Getenv("NETRC"), "~/.netrc")))) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			words = append(words, strings.Fields(line)...)
		}
	}
	machine, entry := "", map[string]string{}
	for ; len(words) > 1; words = words[1:] {
		switch key, value := words[0], strings.Trim(words[1], `"`); key {
		case "default":
			machine = ""
		case "machine":
			machine, words = value, words[1:]
		case "login", "password":
			if words = words[1:]; machine == host && entry[key] == "" {
				entry[key] = value
			}
		}
	}
	if len(entry) == 0 {
		return ""
	}
	return entry["login"] + ":" + entry["password"]
}

func parseSimpleHTML(body []byte) (page simplePage) {
	for tokens := html.NewTokenizer(bytes.NewReader(body)); tokens.Next() != html.ErrorToken; {
		token, attributes := tokens.Token(), map[string]string{}
		for _, a := range token.Attr {
			attributes[a.Key] = a.Val
		}
		if attributes["name"] == "pypi:project-status" {
			page.Status.Status = loose(attributes["content"])
		}
		if attributes["name"] == "pypi:repository-version" {
			page.Meta.Version = loose(attributes["content"])
		}
		link, err := url.Parse(attributes["href"])
		if token.Data != "a" || attributes["href"] == "" || err != nil {
			continue
		}
		file := simpleFile{Name: path.Base(link.Path), Uploaded: loose(attributes["data-upload-time"]), Provenance: loose(attributes["data-provenance"])}
		_, file.Hashes.SHA256, _ = strings.Cut(link.Fragment, "sha256=")
		if reason, yanked := attributes["data-yanked"]; yanked {
			file.Yanked = loose(cmp.Or(reason, "true"))
		}
		page.Files = append(page.Files, file)
	}
	return page
}

func (page simplePage) releases(name string) *Package {
	p := &Package{Releases: map[string]*Release{}}
	for _, file := range page.Files {
		version := fileVersion(name, file.Name)
		if version == "" {
			continue
		}
		r := p.Releases[version]
		if r == nil {
			r = &Release{Version: version, Yanked: true}
			p.Releases[version] = r
		}
		if file.Hashes.SHA256 != "" {
			r.Hashes = append(r.Hashes, "sha256:"+strings.ToLower(file.Hashes.SHA256))
		}
		// A release is as young as its newest file, since any of them may be the one installed.
		if uploaded := file.Uploaded.time(); uploaded.After(r.Published) {
			r.Published = uploaded
		}
		switch r.Yanked = r.Yanked && file.Yanked.set(); {
		case r.Yanked:
			r.Deprecated = strings.TrimSuffix("yanked: "+string(file.Yanked), ": true")
		case page.Status.Status != "" && page.Status.Status != "active":
			r.Deprecated = fmt.Sprintf("the project is %s", page.Status.Status)
		default:
			r.Deprecated = ""
		}
	}
	return p
}

// fileVersion returns the version in the name of one of the project's files, or "".
func fileVersion(project, file string) string {
	for i, r := range file {
		if r != '-' || deps.NormalName(file[:i]) != project {
			continue
		}
		if strings.HasSuffix(file, ".whl") {
			version, _, _ := strings.Cut(file[i+1:], "-")
			return version
		}
		for _, extension := range []string{".tar.gz", ".zip"} {
			if version, ok := strings.CutSuffix(file[i+1:], extension); ok {
				return version
			}
		}
	}
	return ""
}
