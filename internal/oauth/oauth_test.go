package oauth

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/testkit/fakeoauth"
	"github.com/mcpgate/mcpgate/lock"
)

type object = map[string]any

// login signs in to a fake, as a user whose browser agrees to everything.
func login(t *testing.T, fake *fakeoauth.Server, settings lock.OAuth) (address, visited string, err error) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	t.Setenv("MCPM_DISABLE_OS_KEYCHAIN", "1")
	server := httptest.NewServer(fake)
	t.Cleanup(server.Close)
	address = server.URL + "/mcp"
	p, err := Discover(t.Context(), address, "", settings)
	if err != nil {
		return address, "", err
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = p.Login(ctx, func(to string) {
		visited = to
		reply, err := http.Get(to)
		if err != nil {
			t.Fatal(err)
		}
		if _ = reply.Body.Close(); reply.StatusCode != http.StatusOK {
			cancel()
		}
	})
	return address, visited, err
}

func wantToken(t *testing.T, s *Source, refused string, fake *fakeoauth.Server, refreshes int) {
	t.Helper()
	got, err := s.Token(t.Context(), refused)
	fake.With(func() {
		if err != nil || got != fake.Access || fake.Refreshes != refreshes {
			t.Errorf("got %q, %v after %d refreshes; want %q after %d", got, err, fake.Refreshes, fake.Access, refreshes)
		}
	})
}

func TestKindsOfServer(t *testing.T) {
	for name, fake := range map[string]*fakeoauth.Server{"plain": {}, "old": {Old: true}, "confidential": {Confidential: true}} {
		t.Run(name, func(t *testing.T) {
			address, _, err := login(t, fake, lock.OAuth{})
			if err != nil {
				t.Fatal(err)
			}
			wantToken(t, NewSource(address), "", fake, 0)
			wantToken(t, NewSource(address), fake.Access, fake, 1)
			if token, err := NewSource(address+"/other").Token(t.Context(), ""); token != "" || err != nil {
				t.Errorf("another address got %q, %v", token, err)
			}
		})
	}
}

func TestAClientOfTheManifest(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	settings := lock.OAuth{ClientID: fakeoauth.Known, CallbackPort: listener.Addr().(*net.TCPAddr).Port, Scopes: []string{"a", "b"}}
	fake := &fakeoauth.Server{Issuer: object{"registration_endpoint": ""}, Confidential: true}
	t.Setenv(secretVariable, fakeoauth.Prefix+"client")
	if _, _, err := login(t, fake, settings); err == nil || !strings.Contains(err.Error(), "oauth.callbackPort") {
		t.Errorf("with the port taken: %v", err)
	}
	_ = listener.Close()
	_, visited, err := login(t, fake, settings)
	to, _ := url.Parse(visited)
	if q := to.Query(); err != nil || q.Get("scope") != "a b" || q.Get("redirect_uri") != "http://"+strings.Replace(listener.Addr().String(), "127.0.0.1", "localhost", 1)+"/callback" {
		t.Errorf("visited %s: %v", visited, err)
	}
}

func TestRefusals(t *testing.T) {
	for want, fake := range map[string]*fakeoauth.Server{
		"meant for another address": {Resource: object{"resource": "https://other.example/mcp"}},
		"names another issuer":      {Issuer: object{"issuer": "https://other.example"}},
		"PKCE":                      {Issuer: object{"code_challenge_methods_supported": []string{"plain"}}},
		"not https":                 {Issuer: object{"authorization_endpoint": "mailto:someone@example.com"}},
		"clientId: ID":              {Issuer: object{"registration_endpoint": ""}},
		"came from another issuer":  {Answer: map[string]string{"iss": "https://other.example"}},
		"did not come back":         {Answer: map[string]string{"state": "guessed"}},
		"access_denied":             {Answer: map[string]string{"code": "", "error": "access_denied"}},
		"invalid_grant":             {Answer: map[string]string{"code": fakeoauth.Prefix + "wrong"}},
	} {
		address, _, err := login(t, fake, lock.OAuth{})
		if stored, _ := SignedIn(address); stored || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), fakeoauth.Prefix) {
			t.Errorf("want %q, got %v; stored: %v", want, err, stored)
		}
	}
}

func TestRelaysShareOneRefresh(t *testing.T) {
	fake := &fakeoauth.Server{}
	address, _, err := login(t, fake, lock.OAuth{})
	if err != nil {
		t.Fatal(err)
	}
	var sources []*Source
	for range 20 {
		sources = append(sources, NewSource(address))
	}
	for round := range 3 {
		expired := fake.Access
		var group sync.WaitGroup
		for _, s := range sources {
			group.Go(func() { wantToken(t, s, expired, fake, round+1) })
		}
		group.Wait()
	}
	if revoked, err := Logout(t.Context(), address); !revoked || err != nil || fake.Refresh != "" {
		t.Fatalf("revoked: %v, %v", revoked, err)
	}
	wantToken(t, sources[0], "", fake, 3)
}

func TestLogoutCutShortStillRevokes(t *testing.T) {
	fake := &fakeoauth.Server{}
	address, _, err := login(t, fake, lock.OAuth{})
	if err != nil {
		t.Fatal(err)
	}
	slot, err := slotOf(address)
	if err != nil || fake.Refresh == "" {
		t.Fatalf("no sign-in: %v", err)
	}
	// A folder that is not empty cannot be removed.
	if err := errors.Join(os.Remove(slot.stampPath), os.MkdirAll(slot.stampPath+"/full", 0o700)); err != nil {
		t.Fatal(err)
	}
	if _, err := Logout(t.Context(), address); err == nil || fake.Refresh != "" {
		t.Fatalf("still valid: %v; error: %v", fake.Refresh != "", err)
	}
}

func TestExpiry(t *testing.T) {
	fake := &fakeoauth.Server{Lifetime: 1000}
	address, _, err := login(t, fake, lock.OAuth{})
	if err != nil {
		t.Fatal(err)
	}
	s := NewSource(address)
	wantToken(t, s, "", fake, 0)
	if left := time.Until(s.grant.RefreshAt); left > 900*time.Second || left < 800*time.Second {
		t.Errorf("it refreshes in %v", left)
	}

	// An outage costs nothing while the old token works, and never the sign-in.
	s.grant.RefreshAt = time.Now().Add(-time.Second)
	fake.With(func() { fake.Down = true })
	wantToken(t, s, "", fake, 0)
	if _, err := s.Token(t.Context(), fake.Access); !errors.Is(err, finding.ErrNotChecked) {
		t.Errorf("in an outage: %v", err)
	}
	fake.With(func() { fake.Down = false })
	wantToken(t, s, "", fake, 1)

	// A withdrawn sign-in is tried once.
	last := fake.Access
	fake.With(func() { fake.Refresh = "" })
	wantToken(t, s, last, fake, 2)
	wantToken(t, NewSource(address), last, fake, 2)
}

func TestTheNextSignInAsksForWhatWasMissed(t *testing.T) {
	address, _, err := login(t, &fakeoauth.Server{}, lock.OAuth{})
	if err != nil {
		t.Fatal(err)
	}
	want := func(listed []string, scopes, unasked string) {
		t.Helper()
		p, err := Discover(t.Context(), address, "", lock.OAuth{Scopes: listed})
		if err != nil || strings.Join(p.Scopes, " ") != scopes || strings.Join(p.Unasked, " ") != unasked {
			t.Errorf("got %+v, %v; want %q, and %q left out", p, err, scopes, unasked)
		}
	}
	for _, scopes := range []string{"read write", "delete"} {
		NewSource(address).Lacks(http.Header{"Www-Authenticate": {`Bearer error="insufficient_scope", scope="` + scopes + `"`}})
	}
	want(nil, "read write delete", "")
	want([]string{"read"}, "read", "write delete")
	if _, err := Logout(t.Context(), address); err != nil {
		t.Fatal(err)
	}
	want(nil, "read", "")
}
