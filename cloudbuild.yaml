# Builds the image and deploys it to Cloud Run. docs/deployment.md has the one-time setup.
substitutions:
  _SERVICE: phoenix2pytest
  _REGION: europe-west1
  # Where Gemini is called. It is not the service's region, which may not have the models.
  _GEMINI_LOCATION: global
  _PHOENIX_ENDPOINT: ""
  _IMAGE: ${_REGION}-docker.pkg.dev/${PROJECT_ID}/${_SERVICE}/web:${BUILD_ID}

options:
  dynamicSubstitutions: true
  logging: CLOUD_LOGGING_ONLY

steps:
  - name: gcr.io/cloud-builders/docker
    args: [build, --tag, "${_IMAGE}", .]
  - name: gcr.io/cloud-builders/docker
    args: [push, "${_IMAGE}"]
  - name: gcr.io/google.com/cloudsdktool/cloud-sdk:slim
    entrypoint: gcloud
    args:
      - run
      - deploy
      - ${_SERVICE}
      - --image=${_IMAGE}
      - --region=${_REGION}
      - --service-account=${_SERVICE}@${PROJECT_ID}.iam.gserviceaccount.com
      - --no-allow-unauthenticated
      # Previews live in the instance's memory.
      - --max-instances=1
      - --memory=1Gi
      - --timeout=600
      # Cloud Run mounts each secret in a folder of its own.
      - --set-secrets=/secrets/token/value=p2p-api-token:latest,/secrets/phoenix/value=phoenix-api-key:latest
      - --set-env-vars=P2P_API_TOKEN_FILE=/secrets/token/value,PHOENIX_API_KEY_FILE=/secrets/phoenix/value,PHOENIX_ENDPOINT=${_PHOENIX_ENDPOINT},GOOGLE_GENAI_USE_VERTEXAI=true,GOOGLE_CLOUD_PROJECT=${PROJECT_ID},GOOGLE_CLOUD_LOCATION=${_GEMINI_LOCATION}
