/** @type {any} */ (window).SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#reference",
  deepLinking: true,
  tryItOutEnabled: true,
  validatorUrl: null,
  /** Swagger UI saves a PDF as text, unless it is an attachment. @param {any} response */
  responseInterceptor(response) {
    if (response.headers["content-type"] === "application/pdf") {
      response.headers["content-disposition"] = 'attachment; filename="kernelwalk.pdf"';
    }
    return response;
  },
});
