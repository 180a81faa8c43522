// Package fakegcs is, for tests, as much of Cloud Storage as Terraform's GCS
// backend and the journal use: objects with generations and preconditions.
package fakegcs

import (
	"encoding/json"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Server is an http.Handler whose JSON API is at /storage/v1/. Every bucket exists.
type Server struct {
	mux *http.ServeMux

	mu         sync.Mutex
	objects    map[string]*object
	generation int64
}

type object struct {
	Bucket     string            `json:"bucket"`
	Name       string            `json:"name"`
	Generation int64             `json:"generation,string"`
	Metadata   map[string]string `json:"metadata,omitempty"`
	content    []byte
}

// New returns a Server with no objects.
func New() *Server {
	s := &Server{mux: http.NewServeMux(), objects: map[string]*object{}, generation: 1000}
	s.mux.HandleFunc("GET /storage/v1/b/{bucket}/o", s.list)
	s.mux.HandleFunc("POST /upload/storage/v1/b/{bucket}/o", s.insert)
	s.mux.HandleFunc("/storage/v1/b/{bucket}/o/{name...}", s.serveObject)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { // The XML API, for downloads.
		bucket, name, _ := strings.Cut(r.URL.Path[1:], "/")
		r.SetPathValue("bucket", bucket)
		r.SetPathValue("name", name)
		r.URL.RawQuery = "alt=media"
		s.serveObject(w, r)
	})
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mux.ServeHTTP(w, r)
}

// Names returns every object as BUCKET/NAME, sorted.
func (s *Server) Names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.objects))
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int) {
	reply(w, status, map[string]any{"error": map[string]any{"code": status, "message": http.StatusText(status)}})
}

// meetsPrecondition reports whether a request's precondition holds for o, which may be nil.
func meetsPrecondition(r *http.Request, o *object) bool {
	generation := "0"
	if o != nil {
		generation = strconv.FormatInt(o.Generation, 10)
	}
	return !r.URL.Query().Has("ifGenerationMatch") || r.URL.Query().Get("ifGenerationMatch") == generation
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	var items []*object
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		rest, under := strings.CutPrefix(key, r.PathValue("bucket")+"/"+r.URL.Query().Get("prefix"))
		delimiter := r.URL.Query().Get("delimiter")
		inSubfolder := delimiter != "" && strings.Contains(rest, delimiter)
		if under && !inSubfolder {
			items = append(items, s.objects[key])
		}
	}
	reply(w, http.StatusOK, map[string]any{"items": items})
}

func (s *Server) serveObject(w http.ResponseWriter, r *http.Request) {
	key := r.PathValue("bucket") + "/" + r.PathValue("name")
	switch o := s.objects[key]; {
	case o == nil:
		refuse(w, http.StatusNotFound)
	case !meetsPrecondition(r, o):
		refuse(w, http.StatusPreconditionFailed)
	case r.Method == http.MethodDelete:
		delete(s.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case r.URL.Query().Get("alt") == "media":
		w.Header().Set("X-Goog-Generation", strconv.FormatInt(o.Generation, 10))
		w.Header().Set("Content-Length", strconv.Itoa(len(o.content)))
		_, _ = w.Write(o.content)
	default:
		reply(w, http.StatusOK, o)
	}
}

func (s *Server) insert(w http.ResponseWriter, r *http.Request) {
	o := new(object)
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	parts := multipart.NewReader(r.Body, parameters["boundary"])
	part, err := parts.NextPart()
	if err == nil {
		err = json.NewDecoder(part).Decode(o)
	}
	if err == nil {
		part, err = parts.NextPart()
	}
	if err == nil {
		o.content, err = io.ReadAll(part)
	}
	o.Bucket = r.PathValue("bucket")
	switch key := o.Bucket + "/" + o.Name; {
	case err != nil:
		refuse(w, http.StatusBadRequest)
	case !meetsPrecondition(r, s.objects[key]):
		refuse(w, http.StatusPreconditionFailed)
	default:
		s.generation++
		o.Generation, s.objects[key] = s.generation, o
		reply(w, http.StatusOK, o)
	}
}
