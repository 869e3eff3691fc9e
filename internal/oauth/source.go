package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/mcpgate/mcpgate/internal/mcp"
	"github.com/mcpgate/mcpgate/internal/web"
)

// A Source gives the bearer tokens for one server. Any number of them, in any processes, can share a sign-in.
type Source struct {
	address string

	mu sync.Mutex
	// grant was read or written at stamp.
	grant *grant
	stamp string
}

// NewSource returns the source for the server at address. It reads nothing yet.
func NewSource(address string) *Source { return &Source{address: address} }

// Token is an [mcp.Target]'s. It returns "" if the user has not signed in, or must do so again.
func (s *Source) Token(ctx context.Context, refused string) (string, error) {
	slot, err := slotOf(s.address)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if stamp, err := slot.stamp(); err != nil || stamp == "" {
		return "", err
	} else if stamp == s.stamp && !s.grant.needsRefresh(refused) {
		return s.grant.bearer(refused), nil
	}

	// A refresh token may work only once, so whoever holds the lock refreshes for all who wait.
	unlock, err := slot.lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	if stamp, err := slot.stamp(); err != nil || stamp == "" {
		return "", err
	} else if stamp != s.stamp {
		g, err := slot.load()
		if err != nil {
			return "", fmt.Errorf("%w, and the stored one cannot be used: %w", mcp.ErrOAuth, err)
		}
		s.grant, s.stamp = g, stamp
	}
	if s.grant.needsRefresh(refused) {
		// An early refresh that fails leaves a token that may well still work.
		if err := s.refresh(ctx, slot); err != nil && s.grant.bearer(refused) == "" {
			return "", err
		}
	}
	return s.grant.bearer(refused), nil
}

func (s *Source) refresh(ctx context.Context, slot slot) error {
	// Once the server has rotated the token, giving up on its answer would lose the sign-in.
	err := s.grant.redeem(context.WithoutCancel(ctx), url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.grant.Refresh}})
	if refused, ok := errors.AsType[*refusal](err); ok {
		if refused.Code != "invalid_grant" && refused.Code != "invalid_client" {
			return fmt.Errorf("%w, and the stored one was not renewed: %w", mcp.ErrOAuth, err)
		}
		s.grant.Refresh = ""
	} else if err != nil {
		return err
	}
	_, err = slot.save(s.grant)
	s.stamp, _ = slot.stamp() // if that failed, the tokens in memory are the only good ones
	if err != nil {
		return fmt.Errorf("cannot store the renewed sign-in to %s: %w", web.Host(s.address), err)
	}
	return nil
}

func (g *grant) needsRefresh(refused string) bool {
	return g.Refresh != "" && (g.Access == refused || !g.RefreshAt.IsZero() && time.Now().After(g.RefreshAt))
}

func (g *grant) bearer(refused string) string {
	if g.Access == refused {
		return ""
	}
	return g.Access
}
