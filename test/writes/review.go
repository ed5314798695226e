package writes

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Review returns the AdmissionReview that an API server would send for a user's write.
func Review(before, after Object, user string) Object {
	operation := admissionv1.Update

	switch {
	case before == nil:
		operation = admissionv1.Create
	case after == nil:
		operation = admissionv1.Delete
	}

	return marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID:       "1",
			Kind:      metav1.GroupVersionKind{Kind: Write(before, after, user).Kind},
			Operation: operation,
			UserInfo:  authenticationv1.UserInfo{Username: user},
			Object:    runtime.RawExtension{Raw: after},
			OldObject: runtime.RawExtension{Raw: before},
		},
	})
}

// Post sends a review to a webhook's handler, in this process.
func Post(ctx context.Context, handler http.Handler, review []byte) (*admissionv1.AdmissionResponse, error) {
	recorder := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(review))
	request.Header.Set("Content-Type", "application/json")
	handler.ServeHTTP(recorder, request)

	if recorder.Code != http.StatusOK {
		return nil, fmt.Errorf("status %d: %s", recorder.Code, recorder.Body)
	}

	var answer admissionv1.AdmissionReview

	err := json.Unmarshal(recorder.Body.Bytes(), &answer)

	return answer.Response, err
}
