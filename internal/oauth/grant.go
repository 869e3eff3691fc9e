// Package oauth signs in to remote MCP servers, and keeps their tokens fresh.
//
// A sign-in belongs to a server's whole URL, never to its name, which any branch could give to
// another address. With ID the SHA-256 of that URL, it is kept as:
//
//	oauth/ID                    in the keychain: the tokens and where to refresh them, as JSON
//	~/.mcpm/oauth/v1/ID         a stamp, which changes whenever they do
//	~/.mcpm/oauth/v1/ID.lock    held while they are read, refreshed or written
//	~/.mcpm/oauth/v1/ID.scopes  the scopes that the server has missed, separated by spaces
//
// The stamp lets running relays see a change without asking the keychain at each request.
package oauth

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/canon"
	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/keychain"
	"github.com/mcpgate/mcpgate/internal/safefile"
)

const grantVersion = 1

// A grant is one sign-in.
type grant struct {
	Version int `json:"grantVersion"`
	// The endpoints are those of the sign-in. A server cannot later send a refresh token elsewhere.
	TokenURL  string `json:"tokenUrl"`
	RevokeURL string `json:"revokeUrl,omitzero"`
	Resource  string `json:"resource"`
	Client    client `json:"client"`

	Access  string `json:"access"`
	Refresh string `json:"refresh,omitzero"`
	// RefreshAt is a little before Access expires, or zero if the server did not say when that is.
	RefreshAt time.Time `json:"refreshAt,omitzero"`
}

// A client is what the authorisation server knows mcpgate as, in the words of RFC 7591.
type client struct {
	ID     string `json:"client_id"`
	Secret string `json:"client_secret,omitzero"`
	Method string `json:"token_endpoint_auth_method,omitzero"`
}

// A slot is where one server's grant is kept.
type slot struct{ name, stampPath string }

func slotOf(address string) (slot, error) {
	id := strings.TrimPrefix(canon.Digest([]byte(address)), "sha256:")
	path, err := home.Path("oauth", "v1", id)
	return slot{"oauth/" + id, path}, err
}

func (s slot) lock() (unlock func(), err error) { return safefile.Lock(s.stampPath + ".lock") }

// stamp returns "" if nobody has signed in.
func (s slot) stamp() (string, error) {
	data, err := safefile.Read(s.stampPath)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func (s slot) load() (*grant, error) {
	value, _, err := keychain.Get(s.name)
	if err != nil {
		return nil, err
	}
	g := &grant{}
	// The decoder's error could quote a token.
	if json.Unmarshal([]byte(value), g) != nil || g.Version != grantVersion {
		return nil, errors.New("it is damaged, or was written by a newer mcpgate")
	}
	return g, nil
}

// save changes the stamp first, so that after a kill no relay trusts the tokens in its memory.
func (s slot) save(g *grant) (keychain.Place, error) {
	data, err := json.Marshal(g)
	if err == nil {
		err = safefile.Write(s.stampPath, []byte(rand.Text()), safefile.Private)
	}
	if err != nil {
		return "", err
	}
	return keychain.Set(s.name, string(data))
}
