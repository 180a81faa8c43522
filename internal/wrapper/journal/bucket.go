package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"

	"slipway/internal/gcp"
)

// InBucket returns the journal called key under a gs://BUCKET/PREFIX location.
func InBucket(ctx context.Context, client *gcp.Client, location, key string) (*Journal, error) {
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(location, "gs://"), "/")
	if bucket == "" {
		return nil, fmt.Errorf("the journal's location %q names no bucket", location)
	}
	service, err := storage.NewService(ctx, client.Option())
	if err != nil {
		return nil, err
	}
	name := strings.TrimPrefix(path.Join(prefix, key+".json"), "/")
	return &Journal{Place: "gs://" + bucket + "/" + name, store: &object{service.Objects, bucket, name}}, nil
}

type object struct {
	objects      *storage.ObjectsService
	bucket, name string
}

// readTime bounds one read of a journal in a bucket.
const readTime = time.Minute

func (o *object) read(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	content, _, err := o.fetch(ctx)
	return content, withoutDetails(err)
}

// fetch returns content at least as new as the generation, which is 0 for an
// object that does not exist.
func (o *object) fetch(ctx context.Context) ([]byte, int64, error) {
	about, err := o.objects.Get(o.bucket, o.name).Context(ctx).Do()
	if gcp.Code(err) == http.StatusNotFound {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	reply, err := o.objects.Get(o.bucket, o.name).Context(ctx).Download()
	if err != nil {
		return nil, 0, err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	return content, about.Generation, err
}

func (o *object) update(ctx context.Context, change func([]byte) ([]byte, error)) error {
	backoff := gax.Backoff{Initial: 50 * time.Millisecond, Max: 2 * time.Second}
	for {
		content, generation, err := o.fetch(ctx)
		if err == nil {
			content, err = change(content)
		}
		if err != nil {
			return withoutDetails(err)
		}
		_, err = o.objects.Insert(o.bucket, &storage.Object{Name: o.name}).IfGenerationMatch(generation).
			Media(bytes.NewReader(content), googleapi.ContentType("application/json"), googleapi.ChunkSize(0)).Context(ctx).Do()
		if err == nil {
			return nil
		}
		worthRetrying := gcp.Code(err) == http.StatusPreconditionFailed || gcp.IsTransient(err)
		if !worthRetrying || gax.Sleep(ctx, backoff.Pause()) != nil {
			return withoutDetails(err)
		}
	}
}

// withoutDetails reduces an error from Google to its message.
func withoutDetails(err error) error {
	if gcp.Code(err) != 0 {
		return errors.New(gcp.Message(err))
	}
	return err
}
