package main

import (
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcpgate/mcpgate/internal/testkit/fakeregistry"
)

func init() {
	programs["npm"] = fakeregistry.NPM
	commands["publish"] = publish
	commands["unpublish"] = unpublish
	commands["registries"] = registries
}

var storyRegistries sync.Map

// registriesOf starts the story's registries at first use, and points its variables to them.
// $IMAGES is the host in the names of images.
func registriesOf(ts *testscript.TestScript) *fakeregistry.Server {
	if s, ok := storyRegistries.Load(ts); ok {
		return s.(*fakeregistry.Server)
	}
	s := fakeregistry.New()
	storyRegistries.Store(ts, s)
	ts.Defer(s.Close)
	for _, variable := range append(s.Env(), "IMAGES="+s.Host()) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
	return s
}

// publish npm|pypi|listing NAME VERSION [FILE] [OPTION…] adds or replaces a release. FILE is a fakemcp
// script or a server.json, in which $IMAGES is expanded. The options are age=DURATION, status=TEXT,
// tag=TAG, needs=NAME, bin=NAME, scripts and nointegrity.
//
// publish oci REPOSITORY TAG points the tag to a new image, and puts its digest in $DIGEST.
func publish(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 3 {
		ts.Fatalf("usage: publish KIND NAME VERSION [FILE] [OPTION…]")
	}
	s := registriesOf(ts)
	if args[0] == "oci" {
		digest, err := s.PublishImage(args[1] + ":" + args[2])
		ts.Check(err)
		ts.Setenv("DIGEST", digest)
		return
	}
	r := fakeregistry.Release{Kind: args[0], Name: args[1], Version: args[2], Content: []byte(`{"tools": []}`)}
	for _, arg := range args[3:] {
		var err error
		switch option, value, _ := strings.Cut(arg, "="); option {
		case "age":
			r.Age, err = time.ParseDuration(value)
		case "status":
			r.Status = value
		case "tag":
			r.Tag = value
		case "needs":
			r.Needs = append(r.Needs, value)
		case "bin":
			r.Bins = append(r.Bins, value)
		case "scripts":
			r.InstallScript = true
		case "nointegrity":
			r.NoIntegrity = true
		default:
			r.Content, err = os.ReadFile(ts.MkAbs(arg))
			r.Content = []byte(strings.ReplaceAll(string(r.Content), "$IMAGES", s.Host()))
		}
		ts.Check(err)
	}
	s.Publish(r)
}

// unpublish npm|pypi|listing NAME VERSION removes a release.
func unpublish(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: unpublish KIND NAME VERSION")
	}
	registriesOf(ts).Unpublish(args[0], args[1], args[2])
}

// registries up|down|slow|nonsense sets how they all answer. With slow, set MCPGATE_HTTP_TIMEOUT=0.2.
func registries(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: registries up|down|slow|nonsense")
	}
	registriesOf(ts).Behave(args[0], 0)
}
