package webhooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// mostBodyBytes holds the old and the new object at the API server's limit of 3 MiB each, and the envelope.
const mostBodyBytes = 7 << 20

// Serve puts a handler behind HTTP. It replaces admission.Webhook's own ServeHTTP, whose decoder passes over the
// body several times: for a VRG with hundreds of PVCs that costs far more than the rules do.
func Serve(handler admission.HandlerFunc) http.Handler {
	// Handle still recovers from panics, and completes the response.
	hook := &admission.Webhook{Handler: handler}

	return http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		review, err := readReview(writer, request)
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

func readReview(writer http.ResponseWriter, request *http.Request) (*admissionv1.AdmissionReview, error) {
	body := bytes.NewBuffer(make([]byte, 0, min(max(request.ContentLength, 0), mostBodyBytes)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(writer, request.Body, mostBodyBytes)); err != nil {
		return nil, err
	}

	var review admissionv1.AdmissionReview

	// The API server writes no duplicate names, so looking for them would only cost time.
	if err := fastjson.Unmarshal(body.Bytes(), &review, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}

	if review.Request == nil {
		return nil, errors.New("it has no request")
	}

	return &review, nil
}
