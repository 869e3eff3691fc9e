package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/mcpgate/mcpgate/internal/web"
	"github.com/mcpgate/mcpgate/lock"
)

// ImageDigest returns the digest of what the image's registry holds for a tag, a digest or
// TAG@DIGEST: the index, where the image has one. It signs in as docker would.
func (c *Client) ImageDigest(ctx context.Context, image, version string) (string, error) {
	tag, digest := lock.ImageVersion(version)
	text := image + ":" + tag
	if digest != "" {
		text = image + "@" + digest
	}
	reference, err := name.ParseReference(text)
	if err != nil {
		return "", fmt.Errorf("%q is not an image's tag or digest", version)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*web.Patience())
	defer cancel()
	// GET, where HEAD would do, because the digest is then computed here and not taken on trust.
	found, err := remote.Get(reference, remote.WithContext(ctx), remote.WithTransport(web.Client().Transport),
		remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithUserAgent("mcpgate"),
		remote.WithRetryBackoff(remote.Backoff{Duration: 200 * time.Millisecond, Factor: 3, Steps: 3}))
	host := reference.Context().RegistryStr()
	if status, ok := errors.AsType[*transport.Error](err); ok {
		err = &web.StatusError{Host: host, Status: cmp.Or(status.StatusCode, http.StatusBadGateway)}
	} else if err != nil {
		err = web.Unreachable("//"+host, err)
	} else if !found.MediaType.IsIndex() && !found.MediaType.IsImage() {
		err = web.Nonsense("//" + host)
	}
	if err != nil {
		return "", about(err, "image %q", text)
	}
	return found.Digest.String(), nil
}
