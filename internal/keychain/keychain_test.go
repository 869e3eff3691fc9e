package keychain

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/zalando/go-keyring"
)

func mock(t *testing.T) store {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	t.Setenv("MCPM_DISABLE_OS_KEYCHAIN", "")
	keyring.MockInit()
	return store{func() bool { return true }, time.Minute}
}

func roundTrip(t *testing.T, s store, value string, want Place) {
	t.Helper()
	if place, err := s.set("a/../b", value); err != nil || place != want {
		t.Fatalf("stored in %q, %v; want %q", place, err, want)
	}
	if got, place, err := s.get("a/../b"); err != nil || got != value || place != want {
		t.Fatalf("read %.20q from %q, %v", got, place, err)
	}
}

func TestTheNewestValueWins(t *testing.T) {
	s := mock(t)
	roundTrip(t, s, "one", System)
	roundTrip(t, s, strings.Repeat("x", maxValue+1), File)
	roundTrip(t, s, "two", System)
	roundTrip(t, s, strings.Repeat("y", maxValue+1), File)
	for range 2 {
		if err := s.delete("a/../b"); err != nil {
			t.Fatal(err)
		}
	}
	if _, _, err := s.get("a/../b"); !errors.Is(err, ErrNotFound) {
		t.Fatalf("after deleting: %v", err)
	}
}

func TestAFileStandsIn(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T, *store){
		"disabled": func(t *testing.T, _ *store) { t.Setenv("MCPM_DISABLE_OS_KEYCHAIN", "1") },
		"absent":   func(_ *testing.T, s *store) { s.present = func() bool { return false } },
		"locked":   func(*testing.T, *store) { keyring.MockInitWithError(errors.New("locked")) },
		"silent": func(t *testing.T, s *store) {
			*s = store{func() bool { <-t.Context().Done(); return false }, time.Millisecond}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := mock(t)
			spoil(t, &s)
			if _, _, err := s.get("a/../b"); !errors.Is(err, ErrNotFound) {
				t.Fatalf("at first: %v", err)
			}
			roundTrip(t, s, "one", File)
			path, _ := pathOf("a/../b")
			if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				t.Fatalf("the file is %v, %v", info, err)
			}
			if err := s.delete("a/../b"); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestALockedKeychainIsNotTakenForAnEmptyOne(t *testing.T) {
	s := mock(t)
	keyring.MockInitWithError(errors.New("locked"))
	if _, _, err := s.get("a"); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Errorf("reading: %v", err)
	}
	if s.delete("a") == nil {
		t.Error("deleting succeeded")
	}
}
