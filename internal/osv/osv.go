// Package osv asks the OSV database which advisories apply to a dependency tree.
//
// Its address is MCPGATE_OSV, and "off" means that it is never asked. The cache is ~/.mcpm/cache/osv/v1:
// a record is kept until OSV gives it another date, and the list of a tree's records stands in only
// when there is no answer. All text in a record is foreign.
package osv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/deps"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	// maxQueries and maxReply are OSV's own limits on a batch.
	maxQueries = 1000
	maxReply   = 32 << 20
	maxPages   = 50
	// A batch may take OSV 35 seconds, which is under this many times the usual patience.
	batchPatiences = 4
	recordsAtOnce  = 32
)

// ErrOff matches the error of a client that is offline or switched off.
var ErrOff = errors.New("OSV was not asked")

// A Client fetches each record once. It is safe for concurrent use.
type Client struct {
	base    string
	records sync.Map // by reference, of func() (*record, error)
}

// New returns a client. Offline, it has only the cache.
func New(offline bool) *Client {
	base := cmp.Or(os.Getenv("MCPGATE_OSV"), "https://api.osv.dev")
	if offline || base == "off" {
		base = ""
	}
	return &Client{base: strings.TrimRight(base, "/")}
}

type query struct {
	Package   packageName `json:"package"`
	Version   string      `json:"version"`
	PageToken string      `json:"page_token,omitzero"`
}

type packageName struct {
	Name      string `json:"name"`
	Ecosystem string `json:"ecosystem"`
}

// A reference names one state of a record.
type reference struct {
	ID       string `json:"id"`
	Modified string `json:"modified"`
}

// Check returns the advisories on a tree's packages, in the tree's order. With an error, which matches
// [finding.ErrNotChecked], they are those that are known all the same.
func (c *Client) Check(ctx context.Context, tree *deps.Tree) ([]Advisory, error) {
	ecosystem := "npm"
	if tree.Kind == lock.PyPI {
		ecosystem = "PyPI"
	}
	var packages []deps.Package
	var queries []query
	seen := map[query]bool{}
	for _, p := range tree.Packages {
		// With no version OSV would list every advisory on the name. The gate fails such an entry.
		if q := (query{Package: packageName{p.Name, ecosystem}, Version: p.Version}); p.Name != "" && p.Version != "" && !seen[q] {
			packages, queries, seen[q] = append(packages, p), append(queries, q), true
		}
	}
	listed, err := c.list(ctx, queries)
	if err == nil {
		remember(queries, listed)
	} else if !recall(queries, &listed) || len(listed) != len(queries) {
		return nil, notChecked(err)
	}

	records := make([][]*record, len(listed))
	var fetches errgroup.Group
	fetches.SetLimit(recordsAtOnce)
	for i, references := range listed {
		records[i] = make([]*record, len(references))
		for j, ref := range references {
			fetches.Go(func() (err error) { records[i][j], err = c.record(ctx, ref); return err })
		}
	}
	err = cmp.Or(err, fetches.Wait())
	var all []Advisory
	for i, p := range packages {
		all = append(all, advisories(p, ecosystem, records[i])...)
	}
	return all, notChecked(err)
}

// notChecked keeps a 404 from passing for an answer: OSV has none for an unknown package.
func notChecked(err error) error {
	if err == nil {
		return nil
	}
	return finding.NotChecked(fmt.Errorf("vulnerabilities were not checked: %w", err))
}

// list returns the references for each query, through every page.
func (c *Client) list(ctx context.Context, queries []query) ([][]reference, error) {
	if c.base == "" {
		return nil, fmt.Errorf("%w\nhint: unset MCPGATE_OSV, or use --offline to leave the check out", ErrOff)
	}
	address, listed := c.base+"/v1/querybatch", make([][]reference, len(queries))
	queries = slices.Clone(queries)
	pending := make([]int, len(queries))
	for i := range pending {
		pending[i] = i
	}
	for requests := maxPages + len(queries)/maxQueries; len(pending) > 0; requests-- {
		if requests == 0 {
			return nil, fmt.Errorf("the answer of %s is longer than the limit of %d pages\nhint: check MCPGATE_OSV, or try again later", web.Host(address), maxPages)
		}
		batch := pending[:min(len(pending), maxQueries)]
		pending = pending[len(batch):]
		var request struct {
			Queries []query `json:"queries"`
		}
		for _, i := range batch {
			request.Queries = append(request.Queries, queries[i])
		}
		body, err := json.Marshal(request)
		if err != nil {
			return nil, err
		}
		var reply struct {
			Results []*struct {
				Vulns []reference `json:"vulns"`
				Next  string      `json:"next_page_token"`
			} `json:"results"`
		}
		err = web.JSON(ctx, web.Request{
			URL: address, Header: http.Header{"Content-Type": {"application/json"}}, Body: body,
			Limit: maxReply, Patience: batchPatiences * web.Patience(),
		}, &reply)
		if err != nil {
			return nil, err
		}
		if len(reply.Results) != len(batch) || slices.Contains(reply.Results, nil) {
			return nil, web.Nonsense(address)
		}
		for j, i := range batch {
			listed[i] = append(listed[i], reply.Results[j].Vulns...)
			if queries[i].PageToken = reply.Results[j].Next; queries[i].PageToken != "" {
				pending = append(pending, i)
			}
		}
	}
	return listed, nil
}

// record returns a record. With an error it has only its id, which is enough to know malware by.
func (c *Client) record(ctx context.Context, ref reference) (*record, error) {
	once, _ := c.records.LoadOrStore(ref, sync.OnceValues(func() (*record, error) {
		r, address := &record{}, c.base+"/v1/vulns/"+url.PathEscape(ref.ID)
		if ref.Modified != "" && recall(ref, r) && r.ID == ref.ID {
			return r, nil
		}
		err := ErrOff
		if c.base != "" {
			err = web.JSON(ctx, web.Request{URL: address}, r)
		}
		if err == nil && (r.ID != ref.ID || r.ID == "") {
			err = web.Nonsense(address)
		}
		if err != nil {
			return &record{ID: ref.ID, unread: true}, err
		}
		remember(ref, r)
		return r, nil
	}))
	return once.(func() (*record, error))()
}

func cachePath[K any](key K) (string, error) {
	data, err := json.Marshal(key)
	if err != nil {
		return "", err
	}
	return home.Path("cache", "osv", "v1", strings.TrimPrefix(canon.Digest(data), "sha256:")+".json")
}

func recall[K, V any](key K, into *V) bool {
	path, err := cachePath(key)
	if err != nil {
		return false
	}
	data, err := safefile.Read(path)
	return err == nil && json.Unmarshal(data, into) == nil
}

// remember does its best: a home that cannot be written must not stop a check.
func remember[K, V any](key K, value V) {
	path, pathErr := cachePath(key)
	data, err := json.Marshal(value)
	if old, _ := safefile.Read(path); pathErr == nil && err == nil && !slices.Equal(old, data) {
		_ = safefile.Write(path, data, safefile.Private)
	}
}
