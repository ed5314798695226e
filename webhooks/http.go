package webhooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// mostBodyBytes holds the old and the new object at the API server's limit of 3 MiB each, and the envelope.
const mostBodyBytes = 7 << 20

// bodies are used again, since collecting a megabyte after each large request is what makes the slowest ones slow.
var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Serve puts a handler behind HTTP. It stands in for admission.Webhook's own ServeHTTP, whose decoder passes over the
// body several times. In BenchmarkAdmissionHandler that takes 13 ms more CPU for a VRG with 500 PVCs, ten times what
// the whole request takes here. Decoding with no pool of bodies, and with a copy of each object, doubles the CPU.
// The handler must not keep a request's objects, whose bytes the next request overwrites.
func Serve(handler admission.HandlerFunc) http.Handler {
	// Handle still recovers from panics, and completes the response.
	hook := &admission.Webhook{Handler: handler}

	return http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		body, _ := bodies.Get().(*bytes.Buffer)
		defer bodies.Put(body)

		review, err := readReview(http.MaxBytesReader(writer, request.Body, mostBodyBytes), body)
		if err != nil {
			http.Error(writer, "the body is not an AdmissionReview: "+err.Error(), http.StatusBadRequest)

			return
		}

		response := hook.Handle(request.Context(), admission.Request{AdmissionRequest: *review.Request})
		answer := admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: &response.AdmissionResponse}

		writer.Header().Set("Content-Type", "application/json")

		if err := json.NewEncoder(writer).Encode(answer); err != nil {
			log.FromContext(request.Context()).Error(err, "Could not answer an admission request")
		}
	})
}

func readReview(from io.Reader, body *bytes.Buffer) (*admissionv1.AdmissionReview, error) {
	body.Reset()

	if _, err := body.ReadFrom(from); err != nil {
		return nil, err
	}

	var review admissionv1.AdmissionReview

	// The API server writes no duplicate names, so looking for them would only cost time.
	err := fastjson.Unmarshal(body.Bytes(), &review,
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), objectsWithin(body.Bytes()))
	if err != nil {
		return nil, err
	}

	if review.Request == nil {
		return nil, errors.New("it has no request")
	}

	return &review, nil
}

// objectsWithin leaves a request's objects where they are in its body.
func objectsWithin(body []byte) fastjson.Options {
	return fastjson.WithUnmarshalers(fastjson.UnmarshalFromFunc(func(decoder *jsontext.Decoder, object *runtime.RawExtension) error {
		value, err := decoder.ReadValue()
		if end := int(decoder.InputOffset()); err == nil && value.Kind() != 'n' {
			object.Raw = body[end-len(value) : end : end]
		}

		return err
	}))
}
