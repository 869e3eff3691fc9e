package registry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/secrets"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

const (
	// Public is the address of the MCP Registry.
	Public = "https://registry.modelcontextprotocol.io"

	addressVariable = "MCPGATE_REGISTRY"
	tokenVariable   = "MCPGATE_REGISTRY_TOKEN"
	settingVersion  = 1
)

// A Setting says which MCP registry this user asks. No file of a repository has a say, since the
// registry decides what a name installs, and is sent tokens.
type Setting struct {
	URL string `json:"url"`
	// Source is "default", the variable's name or the file's path.
	Source string `json:"source"`
}

// storedSetting is ~/.mcpm/registry.json. It holds where a client has dropped the variable.
type storedSetting struct {
	Version int    `json:"version"`
	URL     string `json:"url"`
}

func settingPath() (string, error) { return home.Path("registry.json") }

// Current returns the setting in force. One that cannot be read is an error, so that a private name
// is never looked up in the public registry.
func Current() (Setting, error) {
	if address := os.Getenv(addressVariable); address != "" {
		return Setting{strings.TrimRight(address, "/"), addressVariable}, nil
	}
	path, err := settingPath()
	if err != nil {
		return Setting{}, err
	}
	data, err := safefile.Read(path)
	var stored storedSetting
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Setting{Public, "default"}, nil
	case err != nil:
	case json.Unmarshal(text.Decode(data), &stored) != nil:
		err = errors.New("it is damaged")
	case stored.Version != settingVersion:
		err = fmt.Errorf("it has the unknown version %d", stored.Version)
	default:
		err = CheckAddress(stored.URL)
	}
	if err != nil {
		return Setting{}, finding.NotChecked(fmt.Errorf("%s: %w\nhint: run 'mcpgate registry set URL', or 'mcpgate registry reset' for the public one", path, err))
	}
	return Setting{strings.TrimRight(stored.URL, "/"), path}, nil
}

// CheckAddress refuses an address that cannot be kept in a file, or be sent a token.
func CheckAddress(address string) error {
	err := lock.CheckURL(address)
	if u, _ := url.Parse(address); err == nil && (u.User != nil || strings.ContainsAny(address, "?#")) {
		err = errors.New("it holds a password, a query or a fragment")
	}
	if err != nil {
		return fmt.Errorf("the registry's address: %w", err)
	}
	return nil
}

// TokenLabel is what the token of the registry at address is stored under. It is no project's, so no server can get it.
func TokenLabel(address string) secrets.Label {
	return secrets.Label{Binding: secrets.Binding{Target: strings.TrimRight(address, "/"), Name: tokenVariable}}
}

// Choose makes address this user's registry. "" goes back to the public one, and forgets every registry's token.
func Choose(address string) error {
	path, err := settingPath()
	if err != nil {
		return err
	}
	change := safefile.Change{Path: path, Mode: safefile.Private}
	if address != "" {
		change.Data, err = json.Marshal(storedSetting{settingVersion, address}, jsontext.WithIndent("  "))
		change.Data = append(change.Data, '\n')
	} else if tokens, _ := secrets.List(""); tokens != nil { // a store that cannot be read gives none away
		err = secrets.Remove(tokens...)
	}
	if err != nil {
		return err
	}
	return safefile.Apply("", []safefile.Change{change})
}

// storedTokens holds a func() (string, error) by address, since a search makes many requests and a keychain is slow.
var storedTokens sync.Map

// Token returns what the registry is sent, or "". The variable goes only with the address beside it:
// where a client drops that, the token must not go to another registry.
func (s Setting) Token() (string, error) {
	if s.URL == Public {
		return "", nil
	}
	if token := strings.TrimSpace(os.Getenv(tokenVariable)); token != "" && s.Source == addressVariable {
		return token, CheckAddress(s.URL)
	}
	read, _ := storedTokens.LoadOrStore(s.URL, sync.OnceValues(func() (string, error) { return secrets.Get(TokenLabel(s.URL).Binding) }))
	return read.(func() (string, error))()
}

// ask gets a path under the registry's API. A reply that sound rejects is no answer.
func ask[T any](ctx context.Context, path string, into *T, sound func() bool) error {
	s, err := Current()
	if err != nil {
		return err
	}
	request := web.Request{URL: s.URL + "/v0.1/" + path}
	token, err := s.Token()
	if token != "" {
		request.Header = http.Header{"Authorization": {"Bearer " + token}}
	}
	if err == nil {
		err = web.JSON(ctx, request, into)
	} else {
		err = finding.NotChecked(err)
	}
	status, _ := errors.AsType[*web.StatusError](err)
	switch {
	case err == nil && !sound():
		return web.Nonsense(s.URL)
	case errors.Is(err, finding.ErrNotChecked):
		storedTokens.Delete(s.URL) // 'serve' outlives a token, and a locked keychain
	}
	if status != nil && s.URL != Public && (status.Status == http.StatusUnauthorized || status.Status == http.StatusForbidden) {
		return fmt.Errorf("%w\nhint: store a valid token with 'mcpgate registry set URL --token', or set %s beside %s", err, tokenVariable, addressVariable)
	}
	return err
}
