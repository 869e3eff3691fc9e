package oauth

import (
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpgate/mcpgate/internal/safefile"
)

// maxLacked bounds, in bytes, the scopes that a server can have remembered.
const maxLacked = 4 << 10

// bearerChallenge returns the parameters of a reply's challenge, or none if it cannot be read.
func bearerChallenge(header http.Header) (params map[string]string) {
	challenges, _ := oauthex.ParseWWWAuthenticate(header.Values("Www-Authenticate"))
	for _, c := range challenges {
		if strings.EqualFold(c.Scheme, "bearer") {
			params = c.Params
		}
	}
	return params
}

// Lacks is an [mcp.Target]'s. It notes the scopes for the next sign-in, since a relay opens no browser.
func (s *Source) Lacks(challenge http.Header) {
	slot, err := slotOf(s.address)
	if err != nil {
		return
	}
	unlock, err := slot.lock()
	if err != nil {
		return
	}
	defer unlock()
	if scopes := strings.Join(union(slot.lacked(), strings.Fields(bearerChallenge(challenge)["scope"])), " "); len(scopes) <= maxLacked {
		_ = safefile.Write(slot.scopesPath(), []byte(scopes), safefile.Private) // the next refusal tries again
	}
}

func (s slot) scopesPath() string { return s.stampPath + ".scopes" }

func (s slot) lacked() []string {
	data, _ := safefile.Read(s.scopesPath()) // mostly there are none
	return strings.Fields(string(data))
}

func union(scopes, more []string) []string {
	return slices.Concat(scopes, without(more, scopes))
}

func without(scopes, others []string) []string {
	return slices.DeleteFunc(scopes, func(scope string) bool { return slices.Contains(others, scope) })
}
